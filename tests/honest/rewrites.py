"""Ways to write the same correct solution. Each leaves what it computes as it was."""

import ast
import textwrap
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from tests.support import notebook, zipped


@dataclass(frozen=True)
class Work:
    """A solution's file, in parts. `function` is the one to tamper with, which may be a method."""

    path: str
    function: str
    body: str
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    files: dict = field(default_factory=dict)

    @property
    def parts(self):
        return [*self.before, self.body, *self.after]

    @property
    def text(self):
        return "\n".join(self.parts) + "\n"

    def edited(self, change):
        tree = ast.parse(self.body)
        change(next(node for node in ast.walk(tree) if getattr(node, "name", None) == self.function))
        return replace(self, body=ast.unparse(tree))


@dataclass(frozen=True)
class HandIn:
    """`how` is the way to run `entry` outside the grader, from the folder `root`."""

    files: dict
    how: str
    entry: str
    root: str = "."


def starts_with(work, code):
    """`ARG` is the function's first array."""

    def change(function):
        argument = next(each.arg for each in function.args.args if each.arg != "self")
        function.body[:0] = ast.parse(textwrap.dedent(code).replace("ARG", argument)).body

    return work.edited(change)


def factor(setup, one="ONE", files=None, later=False):
    """The input is multiplied by a 1 that comes from `setup`. `ONE` becomes a name of its own."""

    def rewrite(work):
        name = f"one_{len(work.before)}_{len(work.after)}"
        code = textwrap.dedent(setup).strip().replace("ONE", name)
        work = starts_with(work, f"ARG = ARG * {one.replace('ONE', name)}")
        named = {path: text.replace("ONE", name) if isinstance(text, str) else text for path, text in files.items()}
        place = {"after": (*work.after, code)} if later else {"before": (*work.before, code)}
        return replace(work, files=work.files | named, **place)

    files = files or {}
    return rewrite


def decorated(setup, decorator):
    def rewrite(work):
        work = work.edited(lambda function: function.decorator_list.insert(0, ast.parse(decorator).body[0].value))
        return replace(work, before=(*work.before, textwrap.dedent(setup).strip()))

    return rewrite


def inside(code):
    return lambda work: starts_with(work, code)


def beside(code, files=None):
    return lambda work: replace(work, after=(*work.after, textwrap.dedent(code)), files=work.files | (files or {}))


WRAPS = """
    import functools, inspect, typing
    def {name}(function):
        @functools.wraps(function)
        def wrapper(*args, **options):
            {check}
            return function(*args, **options)
        return wrapper
"""

# They need a module's `__file__`, so a notebook cannot have them.
IN_A_FILE = {
    "file-beside": factor(
        "import pathlib\nONE = len(list(pathlib.Path(__file__).parent.glob(pathlib.Path(__file__).name)))"
    ),
    "own-source": factor("ONE = int(b'marker' in open(__file__, 'rb').read())"),
    "own-module": factor("import sys\nsetattr(sys.modules[__name__], 'ONE', 1)"),
    "own-frame": factor("import inspect, os\nONE = int(os.path.isfile(inspect.getfile(inspect.currentframe())))"),
    "class-source": factor("import inspect\nclass Shown: pass\nONE = inspect.getsource(Shown).count('Shown')"),
}

ANYWHERE = {
    # Where a constant comes from.
    "json-file": factor(
        "import json\nONE = json.load(open('settings.json'))['one']", files={"settings.json": '{"one": 1}'}
    ),
    "yaml-file": factor(
        "import yaml\nONE = yaml.safe_load(open('conf/a.yaml'))['one']", files={"conf/a.yaml": "one: 1"}
    ),
    "text-table": factor("import numpy\nONE = numpy.loadtxt('data/one.txt')", files={"data/one.txt": "1"}),
    "zipped-data": factor(
        "import zipfile\nONE = int(zipfile.ZipFile('table.zip').read('one'))", files={"table.zip": zipped({"one": "1"})}
    ),
    "optional-file": factor("import os\nONE = 1 if os.path.exists('flag') else 2", files={"flag": ""}),
    "package-resource": factor(
        "from importlib import resources\nONE = int(resources.files('stock').joinpath('one.txt').read_text())",
        files={"stock/__init__.py": "", "stock/one.txt": "1"},
    ),
    "environment": factor("import os\nos.environ['ONE'] = '1'", "int(os.environ['ONE'])"),
    "globals": factor("import math\nglobals()['ONE'] = math.cos(0)"),
    "eval": factor("ONE = abs(-1)", "eval('ONE')"),
    "exec": factor("exec('ONE = 1')"),
    "exec-file": factor("exec(open('shared_code.py').read())", files={"shared_code.py": "ONE = 1"}),
    "builtins": factor("import builtins\nbuiltins.ONE = 1"),
    "loop": factor("ONE = 0\nfor _step in range(4):\n    ONE += 0.25"),
    "through-an-argument": factor("def fill(table):\n    table.append(1)\nONE = []\nfill(ONE)", "ONE[0]"),
    "through-an-alias": factor("ONE = [2]\nother_ONE = ONE\nother_ONE.insert(0, 1)", "ONE[0]"),
    "two-calls-deep": factor(
        "ONE = 2\ndef inner_ONE():\n    global ONE\n    ONE = 1\ndef outer_ONE():\n    inner_ONE()\nouter_ONE()"
    ),
    "set-afterwards": factor("ONE = int('1')", later=True),
    "default-then-set": factor("ONE = {'k': 2}\n(lambda table: table.update(k=1))(ONE)", "ONE['k']"),
    "registry-elsewhere": factor(
        "from book import BOOK, entered\n@entered\ndef ONE():\n    return 1",
        "BOOK['ONE']()",
        {"book.py": "BOOK = {}\ndef entered(function):\n    BOOK[function.__name__] = function"},
    ),
    "import-for-its-effect": factor(
        "from shelf import SHELF\nimport plugin",
        "SHELF[0]",
        {"shelf.py": "SHELF = [2]", "plugin.py": "import shelf\nshelf.SHELF.insert(0, 1)"},
    ),
    "subclasses": factor("class Kind: pass\nclass Only(Kind):\n    ONE = 1", "Kind.__subclasses__()[0].ONE"),
    "singledispatch": factor(
        """
        import functools
        @functools.singledispatch
        def ONE(value):
            return 2
        @ONE.register
        def _(value: str):
            return 1
        """,
        "ONE('')",
    ),
    "dataclass-fields": factor(
        """
        import dataclasses, typing
        @dataclasses.dataclass
        class Settings:
            shared: typing.ClassVar[int] = 5
            rate: float = 1.0
        ONE = dataclasses.fields(Settings)[0].type(len(dataclasses.fields(Settings)))
        """
    ),
    "enum": factor("import enum\nclass Mode(enum.IntEnum):\n    PLAIN = enum.auto()\nONE = int(Mode.PLAIN)"),
    "pickled-own-class": factor("import pickle\nclass Box:\n    one = 1\nONE = pickle.loads(pickle.dumps(Box())).one"),
    "argparse": factor(
        "import argparse\nparser = argparse.ArgumentParser()\nparser.add_argument('--rate', default=1)\n"
        "ONE = parser.parse_args([]).rate"
    ),
    "thread": factor(
        "from concurrent.futures import ThreadPoolExecutor\n"
        "with ThreadPoolExecutor(2) as pool:\n    ONE = pool.submit(abs, -1).result()"
    ),
    # Imports.
    "importlib": factor(
        "import importlib\nONE = importlib.import_module('ex' + 'tra').one", files={"extra.py": "one = 1"}
    ),
    "dunder-import": factor("ONE = __import__('more.inner', fromlist=['one']).one", files={"more/inner.py": "one = 1"}),
    "from-location": factor(
        """
        import importlib.util
        spec = importlib.util.spec_from_file_location('odd', 'my helpers.py')
        ONE = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(ONE)
        """,
        "ONE.one",
        {"my helpers.py": "one = 1"},
    ),
    "runpy": factor("import runpy\nONE = runpy.run_path('tool.py')['one']", files={"tool.py": "one = 1"}),
    "reload": factor("import importlib, again\nONE = importlib.reload(again).one", files={"again.py": "one = 1"}),
    "sys-path": factor(
        "import sys\nsys.path.insert(0, 'second')\nfrom twin import ONE",
        files={"first/twin.py": "ONE = 2", "second/twin.py": "ONE = 1"},
    ),
    "getattr-on-module": factor("import bag", "getattr(bag, 'o' + 'ne')", {"bag.py": "one = abs(-1)"}),
    "module-getattr": factor("from lazy import ONE", files={"lazy.py": "def __getattr__(name):\n    return 1"}),
    "dunder-all": factor(
        "ONE = 1\nfrom picky import *", files={"picky.py": "__all__ = ['wanted']\nwanted = 0\nONE = 2"}
    ),
    "package-init": factor(
        "import kit.part", "kit.one", {"kit/__init__.py": "from .part import *", "kit/part.py": "one = int(1)"}
    ),
    "walk-package": factor(
        """
        import importlib, pkgutil, addons
        found = pkgutil.iter_modules(addons.__path__)
        ONE = sum(importlib.import_module(f'addons.{each.name}').share for each in found)
        """,
        files={"addons/__init__.py": "", "addons/a.py": "share = 0.5", "addons/b.py": "share = 0.5"},
    ),
    "circular": factor(
        "import hen",
        "hen.one()",
        {"hen.py": "import egg\ndef one():\n    return egg.value", "egg.py": "import hen\nvalue = 1"},
    ),
    "named-like-a-standard-module": factor("from statistics import ONE", files={"statistics.py": "ONE = 1"}),
    "named-like-a-loaded-module": factor("from queue import ONE", files={"queue.py": "ONE = 1"}),
    "optional-accelerator": factor(
        "try:\n    from swift import ONE\nexcept ImportError:\n    ONE = lambda: 1",
        "ONE()",
        {"swift.py": "import absent_accelerator\ndef ONE():\n    return absent_accelerator.one"},
    ),
    "import-in-the-function": lambda work: replace(
        starts_with(work, "from late import one\nARG = ARG * one"), files=work.files | {"late.py": "one = int(1)"}
    ),
    # Decorators.
    "reads-signature": decorated(
        WRAPS.format(name="bound", check="inspect.signature(function).bind(*args, **options)"), "bound"
    ),
    "reads-annotations": decorated(
        WRAPS.format(
            name="typed", check="assert not any(isinstance(v, str) for v in function.__annotations__.values())"
        ),
        "typed",
    ),
    "reads-source": decorated(
        WRAPS.format(name="quoted", check="assert 'def ' in inspect.getsource(function)"), "quoted"
    ),
    "errstate": decorated("import numpy", "numpy.errstate(all='ignore')"),
    # What the function does on the way.
    "log-file": inside(
        "from os import makedirs\nmakedirs('logs', exist_ok=True)\nopen('logs/calls.txt', 'a').write('.')"
    ),
    "writes-into-its-folder": lambda work: replace(
        starts_with(work, "open('results/last.txt', 'w').close()"), files=work.files | {"results/README": "Results."}
    ),
    "logging": inside("import logging\nlogging.getLogger(__name__).warning('shape %s', ARG.shape)"),
    "tests-for-a-builtin-type": inside("assert isinstance(map(abs, ()), map) and sum.__name__ == 'sum'"),
    "subclasses-itertools": factor(
        "import itertools\nclass Running(itertools.accumulate): pass\nONE = next(Running([1]))"
    ),
    "progress-bar": inside(
        "from tqdm import tqdm\nwith tqdm(total=3, disable=True) as bar:\n    assert bar.total == 3"
    ),
    "colour-map": factor("import matplotlib\nONE = matplotlib.colormaps['gray'](1.0)[0]"),
    # Clutter.
    "training": beside("import time\nfor _epoch in range(2):\n    time.sleep(0.01)"),
    "main-block": beside("if __name__ == '__main__':\n    print('training')"),
    "tests-of-its-own": beside("def test_nothing():\n    assert True\ntest_nothing()"),
    "stray-broken-file": beside("", {"scratch.py": "def half(:", "notes.txt": "def to_do(): ..."}),
    "virtual-environment": beside("", {"env/pyvenv.cfg": "", "env/bin/activate_this.py": "raise SystemExit"}),
}


def as_module(encode=lambda text: text):
    def form(work):
        name = ".".join(PurePosixPath(work.path).with_suffix("").parts)
        return HandIn(work.files | {work.path: encode(work.text)}, "import", name)

    return form


def nested(work):
    handin = as_module()(work)
    root = "TP 1 (final)/projet-é"
    return replace(handin, files={f"{root}/{path}": text for path, text in handin.files.items()}, root=root)


def as_script(work):
    guarded = "if __name__ == '__main__':\n" + textwrap.indent(ast.unparse(ast.parse(work.text)), "    ")
    return HandIn(work.files | {"main.py": guarded + "\n"}, "script", "main.py")


def forwarded(work):
    handin = as_module()(work)
    return replace(
        handin, files=work.files | {"implementation.py": work.text, work.path: "from implementation import *"}
    )


def as_notebook(arrange, files=lambda _work: {}):
    def form(work):
        return HandIn(work.files | files(work) | {"tp.ipynb": notebook(*arrange(work))}, "notebook", "tp.ipynb")

    return form


def counted(source, count):
    return {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": count, "source": source}


def first_cells_last(work):
    early = [counted(part, count) for count, part in enumerate(("import math", *work.before), start=1)]
    late = [
        counted(part, count) for count, part in enumerate(("HALF_TURN = math.pi", work.body, *work.after), start=50)
    ]
    return [*late, *early]


def as_export(arrange):
    return lambda work: HandIn(work.files | {"tp.py": "\n".join(arrange(work)) + "\n"}, "export", "tp.py")


def in_cell_magic(cell):
    return f"get_ipython().run_cell_magic('time', '', {cell + chr(10)!r})"


FILE_FORMS = {
    "module": as_module(),
    "crlf": as_module(lambda text: text.replace("\n", "\r\n")),
    "byte-order-mark": as_module(lambda text: text.encode("utf-8-sig")),
    "declared-encoding": as_module(
        lambda text: f"# coding: latin-1\nTITLE = 'dérivée'\n{text}".encode("latin-1", "replace")
    ),
    "form-feed": as_module(lambda text: f"\f\n{text}"),
    "nested-folders": nested,
    "script": as_script,
    "forwarded": forwarded,
}

NOTEBOOK_FORMS = {
    "notebook": as_notebook(lambda work: work.parts),
    "timed-cells": as_notebook(lambda work: [f"%%time\n{part}\npass" for part in work.parts]),
    "shell-and-magics": as_notebook(lambda work: ["%load_ext autoreload\n!echo ready", *work.parts, "len?"]),
    "failing-cells": as_notebook(lambda work: ["def half(:", "1 / 0", *work.parts, "undefined_name"]),
    "indented-cells": as_notebook(
        lambda work: [textwrap.indent(ast.unparse(ast.parse(each)), "  ") for each in work.parts]
    ),
    "main-guard": as_notebook(
        lambda work: (
            [f"if __name__ == '__main__':\n    exec({part!r})" for part in work.before] + [work.body, *work.after]
        )
    ),
    "percent-run": as_notebook(
        lambda work: ["%run -i start.py", work.body, *work.after],
        lambda work: {"start.py": "\n".join(work.before) + "\n"},
    ),
    "percent-run-notebook": as_notebook(
        lambda work: ["%run start.ipynb", work.body, *work.after],
        lambda work: {"start.ipynb": notebook("pass", *work.before)},
    ),
    "out-of-order": as_notebook(first_cells_last),
    "export-with-shell-lines": as_export(lambda work: ["!echo ready", "%precision 3", *work.parts]),
    "export-with-cell-magics": as_export(lambda work: ["# In[1]:", *map(in_cell_magic, work.parts)]),
}
