"""Runs the manual's recipe on a real Slurm of one node, on loopback. Each job reaches its time limit, and is replaced.

Run it as root, with Debian's slurmctld, slurmd, slurm-client and munge: `.venv/bin/python -m tools.trials.slurm`.
"""

import contextlib
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
GRADER = [sys.executable, "-m", "grader"]
HANDINS = 24
SETTINGS = """
ClusterName=trial
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={folder}/munge.socket
SlurmUser=root
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
JobCompType=jobcomp/filetxt
JobCompLoc={folder}/jobs
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SlurmdParameters=config_overrides
ReturnToService=2
KillWait=2
NodeName={host} NodeAddr=127.0.0.1 CPUs=1 RealMemory=8000
PartitionName=main Nodes={host} Default=YES State=UP
"""
SLOW = "\nimport time\ntime.sleep(0.4)\n"
"""So that the class outlasts a job of one minute, the shortest that Slurm allows."""


@contextlib.contextmanager
def running(*command: str | Path) -> Iterator[None]:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        time.sleep(2)
        try:
            yield
        finally:
            process.terminate()


@contextlib.contextmanager
def slurm(folder: Path) -> Iterator[None]:
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(secrets.token_bytes(128))
    (folder / "slurm.conf").write_text(SETTINGS.format(folder=folder, host=socket.gethostname().partition(".")[0]))
    os.environ["SLURM_CONF"] = str(folder / "slurm.conf")
    files = {"key-file": "munge.key", "socket": "munge.socket", "pid-file": "munge.pid", "seed-file": "munge.seed"}
    munge = ["munged", "--foreground", "--force", *(f"--{option}={folder / name}" for option, name in files.items())]
    with running(*munge), running("slurmctld", "-D"), running("slurmd", "-D"):
        yield


def recipe_for_one_core() -> str:
    (recipe,) = re.findall(r"(?s)```py\n(.*?)```", (ROOT / "docs/cluster.md").read_text("utf-8"))
    small = 'cores=1, processes=1, memory="4GB", walltime="00:01:00", interface="lo", scheduler_options=LOOPBACK'
    return re.sub(r"(?<=_jobs=)4", "1", re.sub(r"(?<=SLURMCluster\().*(?=\) as)", small, recipe))


def main() -> None:
    with tempfile.TemporaryDirectory() as name, slurm(folder := Path(name)), contextlib.chdir(folder):
        for number in range(HANDINS):
            shutil.copytree(ROOT / "examples" / ("right", "slips")[number % 2], handin := Path("class", str(number)))
            for path in handin.rglob("*.py"):
                path.write_text(path.read_text("utf-8") + SLOW, "utf-8")

        def grade(prompt: str) -> None:
            subprocess.run([*GRADER, "batch", "class", "--out", "there", "--cluster", prompt.split()[0]], check=True)

        names: dict[str, Any] = {"input": grade, "LOOPBACK": {"dashboard_address": "127.0.0.1:0"}}
        exec(recipe_for_one_core(), names)
        subprocess.run([*GRADER, "batch", "class", "--out", "here"], check=True, stdout=subprocess.DEVNULL)
        assert Path("there/grades.csv").read_bytes() == Path("here/grades.csv").read_bytes()
        print(states := re.findall(r"JobState=(\w+)", Path("jobs").read_text()))
        assert "TIMEOUT" in states[:-1]
    print("A job reached its limit and was replaced, and the grades are those of a local run.")


if __name__ == "__main__":
    main()
