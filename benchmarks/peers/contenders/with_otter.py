"""otter-grader's `grade_submission` in a loop: `otter grade` needs Docker, and `otter run` restarts each time."""

import json

from benchmarks.peers.contenders.base import Contender
from benchmarks.peers.task import files
from benchmarks.peers.task.submissions import as_files

SETTINGS = {"print_summary": False, "print_score": False}


class Otter(Contender):
    name = "otter-grader"
    requirements = ("otter-grader==7.0.0", "ipykernel")

    def prepare(self) -> None:
        own = {
            "tests/softmax.py": files.read("otter_tests.py.txt"),
            "otter_config.json": json.dumps(SETTINGS),
            "grade_class.py": files.read("otter_class.py.txt"),
        }
        files.write(self.folder, own | as_files(self.submissions))
        # Imported in place: beside a script, Otter would take them for further submissions.
        files.write(self.folder / "support", files.peer_support(self.library))
        self.environment.run(self.folder, "-m", "otter", "generate")

    def grade(self) -> None:
        self.environment.run(self.folder, "grade_class.py", PYTHONPATH=str(self.folder / "support"))

    def scores(self) -> dict[str, float]:
        return json.loads((self.folder / "scores.json").read_text("utf-8"))
