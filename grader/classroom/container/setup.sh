#!/usr/bin/env bash
# Gradescope runs this once, as root, when it builds the image.
set -euo pipefail
root=${AUTOGRADER:-/autograder}
is_recent='import sys; sys.exit(sys.version_info < (3, 11) or sys.version_info.releaselevel != "final")'

python=python3
if ! $python -c "import ensurepip; $is_recent"; then
  apt-get update
  apt-get install -y python3-venv libseccomp2
fi
if ! $python -c "$is_recent"; then
  # Ubuntu 22.04's own python3.11 is a release candidate, on which torch fails.
  python=python3.12
  apt-get install -y software-properties-common
  add-apt-repository -y ppa:deadsnakes/ppa
  apt-get install -y python3.12 python3.12-venv
fi

$python -m venv "$root/venv"
"$root/venv/bin/pip" install --quiet --no-cache-dir -r "$root/source/requirements.txt"
