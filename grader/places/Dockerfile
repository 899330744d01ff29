# The image that student code runs in, where the machine itself has no sandbox. images.py builds it.
ARG BASE
FROM ${BASE}
# Each list is a layer, and the engine comes last, so that a change installs as little as it can.
COPY grader.txt /opt/
RUN python -m pip install --no-cache-dir --requirement /opt/grader.txt
COPY torch.txt /opt/
RUN python -m pip install --no-cache-dir --requirement /opt/torch.txt
COPY course.txt /opt/
RUN python -m pip install --no-cache-dir --requirement /opt/course.txt
COPY engine /opt/engine
RUN python -m compileall -q /opt/engine && chmod 700 /opt/engine
ENV PYTHONPATH=/opt/engine XDG_CACHE_HOME=/root/.cache
# Without Landlock, student code runs as a plain user, who must have nowhere to write but its own folder.
ENTRYPOINT ["sh", "-c", "chmod -f o-w /tmp /var/tmp /dev/shm /dev/mqueue /run/lock; exec python -P -m grader.places.inside"]
