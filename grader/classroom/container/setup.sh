#!/usr/bin/env bash
# Gradescope runs this once, as root, when it builds the image.
set -euo pipefail
root=${AUTOGRADER:-/autograder}

python=python3
if ! $python -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))'; then
  apt-get update
  apt-get install -y python3-venv libseccomp2
fi
if ! $python -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
  python=python3.11
  apt-get install -y python3.11 python3.11-venv
fi

$python -m venv "$root/venv"
"$root/venv/bin/pip" install --quiet --no-cache-dir -r "$root/source/requirements.txt"
