"""What `get_ipython()` returns: the magics that can change what a notebook defines. The others do nothing."""

import ast
import os
import shlex
import sys
from pathlib import Path
from types import FrameType
from typing import Any

from grader.sandbox.child.attempts import BlockedAttempts
from grader.sandbox.child.home import Home
from grader.sandbox.child.loading.importer import Importer
from grader.sandbox.child.loading.standins import Inert
from grader.submission.notebooks import RUNS_ITS_BODY, WRITES_ITS_BODY

PYLAB = "import numpy, numpy as np\nfrom numpy import *\nfrom numpy.random import *\nimport matplotlib.pyplot as plt"


class Shell(Inert):
    def __init__(self, home: Home, importer: Importer, attempts: BlockedAttempts) -> None:
        super().__init__()
        self._home, self._importer, self._attempts = home, importer, attempts

    def system(self, _command: str) -> None:
        self._attempts.skipped_a_shell_line = True

    def run_line_magic(self, name: str, arguments: str = "") -> Any:
        return self._line(name, arguments, sys._getframe(1))

    def magic(self, line: str) -> Any:
        """As older exports spell it."""
        name, _space, arguments = line.removeprefix("%").partition(" ")
        return self._line(name, arguments, sys._getframe(1))

    def run_cell_magic(self, name: str, arguments: str, body: str) -> None:
        if name in RUNS_ITS_BODY:
            _evaluate(body, sys._getframe(1))
        elif name in WRITES_ITS_BODY:
            self.write_file(arguments, body)

    def write_file(self, arguments: str, body: str) -> None:
        options, (name, *_rest) = _split(arguments)
        with Path(name).open("a" if options & {"-a", "--append"} else "w", encoding="utf-8") as file:
            file.write(body if body.endswith("\n") else f"{body}\n")
        self._importer.forget(self._home.path_of(str(Path(name).resolve())))

    def _line(self, name: str, arguments: str, caller: FrameType) -> Any:
        match name:
            case "run":
                self._run(arguments, caller.f_globals)
            case "time" | "prun":
                return _evaluate(arguments, caller)
            case "pylab":
                exec(PYLAB, caller.f_globals)
            case "aimport" if arguments and not arguments.startswith("-"):
                exec(f"import {arguments}", caller.f_globals)
            case "cd":
                os.chdir(" ".join(_split(arguments)[1]))
                sys.path.insert(1, str(Path.cwd()))  # Jupyter imports from the current folder, wherever it is
            case "env" | "set_env" if "=" in arguments:
                variable, _equals, value = arguments.partition("=")
                os.environ[variable.strip()] = value.strip()
        return None

    def _run(self, arguments: str, namespace: dict[str, Any]) -> None:
        options, (name, *_rest) = _split(arguments)
        if "-m" in options:
            name = name.replace(".", "/")
        file = next((Path(each) for each in (name, f"{name}.py") if Path(each).is_file()), Path(name)).resolve(True)
        path = self._home.path_of(str(file))
        sys.path.append(str(file.parent))
        if "-i" in options or file.suffix == ".ipynb":
            self._importer.run_in(path, namespace)
            return
        notebook = sys.modules["__main__"]
        defined = vars(self._importer.run_as_main(path))
        sys.modules["__main__"] = notebook
        namespace.update({name: value for name, value in defined.items() if not name.startswith("__")})


def _split(arguments: str) -> tuple[set[str], list[str]]:
    words = shlex.split(arguments.replace("\\", "/"))
    return {word for word in words if word.startswith("-")}, [word for word in words if not word.startswith("-")]


def _evaluate(code: str, caller: FrameType) -> Any:
    try:
        ast.parse(code.strip(), mode="eval")
    except SyntaxError:
        return exec(code.strip(), caller.f_globals, caller.f_locals)
    return eval(code.strip(), caller.f_globals, caller.f_locals)
