# For markers on macOS and Windows. This file has not been tested; see docs/sandbox.md.
FROM python:3.11-slim
RUN apt-get update && apt-get install -y --no-install-recommends libseccomp2 && rm -rf /var/lib/apt/lists/*
COPY . /source
# For as-tp1, build with: --build-arg EXTRAS=science,torch
ARG EXTRAS=science
RUN pip install --no-cache-dir --constraint /source/constraints.txt "/source[$EXTRAS]" && rm -rf /source
WORKDIR /data
ENTRYPOINT ["grader"]
