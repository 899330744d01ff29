#!/usr/bin/env bash
# Runs the self-check, and the instructor's side of `batch` and `mark`, on a Windows Python under Wine.
# The students' code of the batch runs on a Linux worker. It needs wine, binutils-mingw-w64-x86-64, micromamba, curl
# and `make setup`. Its argument is a folder to keep the Windows Python in.
set -euo pipefail
cd "$(dirname "$0")/../.."
root=$PWD kept=$(realpath -m "$1") work=$(mktemp -d)
started=()
trap 'kill -KILL "${started[@]}" 2>/dev/null; rm -rf "$work"' EXIT
unset PYTHONDONTWRITEBYTECODE
export WINEPREFIX=$kept/wine WINEDEBUG=-all WINEDLLOVERRIDES=ucrtbase=n,b WINEPATH=Z:$kept/python/Library/bin
windows() { wine "$kept/python/python.exe" "$@" </dev/null 2>&1 | cat; }

[ -d "$kept/python" ] || micromamba create -y -q -p "$kept/python" --platform win-64 -c conda-forge python=3.11
if [ ! -e "$kept/ready" ]; then
  winecfg -v win10
  windows -m ensurepip
  windows -m pip install --quiet --constraint constraints.txt '.[cluster]'
  touch "$kept/ready"
fi
cd "$work"
# Libraries that are written in Rust need a function that Wine 8 has only under an older name.
printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >prng.def
x86_64-w64-mingw32-ld --shared --entry=0 prng.def -o "$kept/python/bcryptprimitives.dll"
# Dask waits for the clock to stand still between two readings, as that of Windows does and that of Wine does not.
echo 'import time; time.time = lambda fine=time.time: round(fine(), 2)' >"$kept/python/Lib/site-packages/sitecustomize.py"
export PYTHONPATH=Z:$root
"$root/.venv/bin/grader" import "$root/docs/hw2.ipynb" --course course >/dev/null
"$root/.venv/bin/grader" release hw2 --course course --out handout >/dev/null
mkdir class
cp "$root/docs/hw2.ipynb" class/ada.ipynb
sed 's/dout @ w.T/dout @ w/' "$root/docs/hw2.ipynb" >class/zoé.ipynb

echo '== The self-check'
cp class/zoé.ipynb handout/hw2.ipynb
(cd handout && { PYTHONPATH= windows selfcheck.py --out report || true; } && grep -q 'dout @ w' report/result.json)

echo '== With no engine'
{ windows -m grader batch class --course course --out none || true; } | grep 'Install Podman or Docker'

echo '== A batch'
export PYTHONPATH=
"$root/.venv/bin/dask" scheduler --host 127.0.0.1 --port 18786 --no-dashboard --dashboard-address 127.0.0.1:0 2>/dev/null &
started+=($!)
"$root/.venv/bin/dask" worker tcp://127.0.0.1:18786 --host 127.0.0.1 --nthreads 1 --no-nanny --no-dashboard 2>/dev/null &
started+=($!)
"$root/.venv/bin/grader" batch class --course course --out linux >/dev/null
export PYTHONPATH=Z:$root
windows -m grader batch class --course course --out windows --cluster tcp://127.0.0.1:18786
cmp linux/grades.csv windows/grades.csv
windows -m grader batch class --course course --out trusted --trust
cmp linux/grades.csv trusted/grades.csv

echo '== The desk'
windows -m grader mark windows --no-browser >desk.log &
until link=$(grep -o -m1 'http://127[^[:space:]]*' desk.log); do
  kill -0 $!
  sleep 1
done
for page in '' students groups/ question/large_scores/next; do curl -fsSL --noproxy '*' -o /dev/null "$link$page"; done
wineserver -k
echo 'The self-check marks the line, the grades are those of Linux, and the desk answers.'
