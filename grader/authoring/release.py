"""Writes the folder, and the zip, that students get."""

import contextlib
import hashlib
import io
import json
import re
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from importlib import metadata
from pathlib import Path

from grader.authoring.documents import documents, with_self_checks
from grader.authoring.leaks import leaks
from grader.authoring.public import public_course
from grader.authoring.verify import quick_problems
from grader.errors import AuthoringError, GraderError
from grader.grading.context import Context, cache_for, open_key
from grader.packaging import engine_files, requirements
from grader.places.place import Place
from grader.selfcheck.handout import INSIDE, KEY, MANIFEST, REPORT_FOLDER, Handout
from grader.selfcheck.recording import PUBLIC_SEED, record

NOT_FOR_STUDENTS = {"authoring", "classroom", "cli", "desk", "importing", "places", "__main__.py"}
ONLY_IF_USED = "checks/central.py"
STUDENTS_NEED = {
    "cloudpickle",
    "ipython",
    "jinja2",
    "nbformat",
    "numpy",
    "polib",
    "psutil",
    "pydantic",
    "pygments",
    "pyyaml",
    "rich",
}


def release(place: Place, folder: Path, jobs: int = 1) -> Path:
    """Nothing is written unless the whole handout is sound. Returns the zip, which lies beside the folder."""
    folder = folder.resolve()
    archive = folder.with_name(f"{folder.name}.zip")
    _require_replaceable(folder, archive)
    zipped = place.call(partial(_handout, jobs=jobs))
    with tempfile.TemporaryDirectory() as scratch:
        zipfile.ZipFile(io.BytesIO(zipped)).extractall(scratch)
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(Path(scratch, place.context.loaded.id), folder, dirs_exist_ok=True)
    archive.write_bytes(zipped)
    return archive


def _handout(context: Context, jobs: int) -> bytes:
    context = replace(context, rubric=context.rubric.model_copy(update={"data": {}}))  # students do not have it
    if context.rubric.seed == PUBLIC_SEED:
        raise AuthoringError("The rubric's seed is the self-check's own. Choose another.")
    _refuse(quick_problems(context, jobs))
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch, context.loaded.id)
        _assemble(context, draft, jobs)
        _refuse(leaks(draft, context.loaded, context.rubric))
        _refuse(flag.detail for flag in Handout(draft).check().flags)
        for cache in list(draft.rglob("__pycache__")):
            shutil.rmtree(cache)
        return Path(shutil.make_archive(str(draft), "zip", scratch, draft.name)).read_bytes()


def _assemble(context: Context, folder: Path, jobs: int) -> None:
    loaded, rubric = context.loaded, context.rubric
    course = dict(public_course(loaded, rubric, context.translate.language))
    written = {name: text.encode() for name, text in documents(loaded, rubric)}
    tools = {path.stem: path.read_bytes() for path in Path(__file__).with_name("handout").glob("*.txt")}
    data = re.compile(rf"assignments/(?:{re.escape(loaded.id)}/)?(data/.*)")
    needs = requirements({"torch"} if "torch" in loaded.libraries(rubric) else (), only=STUDENTS_NEED)
    supplied = {
        **tools,
        **{found[1]: content for name, content in course.items() if (found := data.fullmatch(name))},
        **{name: content for name, content in written.items() if name.endswith(".html")},
        "requirements.txt": "\n".join([needs.strip(), *_libraries_of(context), ""]).encode(),
    }
    work = written | {name: text.encode() for name, text in with_self_checks(loaded, rubric).items()} | loaded.data
    manifest = {
        "assignment": loaded.id,
        "points": float(rubric.total),
        "not_work": sorted({name.partition("/")[0] for name in supplied}),
        "files": {name: _digest(content) for name, content in (work | supplied).items()},
    }
    is_used = any(b"central_differences" in content for content in course.values())
    withheld = NOT_FOR_STUDENTS if is_used else {*NOT_FOR_STUDENTS, ONLY_IF_USED}
    inside = {f"course/{name}": content for name, content in course.items()} | dict(engine_files(withheld))
    inside[MANIFEST] = json.dumps(manifest, indent=1).encode()
    for name, content in (work | supplied | {f"{INSIDE}/{name}": each for name, each in inside.items()}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    visible = [check for unit in context.units for check in context.checks_of(unit) if check not in context.hidden]
    with contextlib.closing(open_key(loaded, context.launcher, PUBLIC_SEED, cache_for(loaded, PUBLIC_SEED))) as key:
        record(key, visible, rubric.accept, folder / INSIDE / KEY, jobs)


def _libraries_of(context: Context) -> list[str]:
    """Those that the starter imports, by the names that pip knows."""
    modules = {it.module for source in context.starter.values() for each in source.statements() for it in each.imports}
    installed = metadata.packages_distributions()
    names = {name for module in modules for name in installed.get(module.partition(".")[0], ())}
    return sorted({"matplotlib", "pytest", *map(str.lower, names)} - {*STUDENTS_NEED, "torch", "nn-grader"})


def _refuse(problems: Iterable[str]) -> None:
    if found := list(dict.fromkeys(problems)):
        raise AuthoringError("\n".join(["This handout cannot go out:", *found]))


def _require_replaceable(folder: Path, archive: Path) -> None:
    """Only an earlier handout that nobody has worked in is replaced."""
    paths = (path for path in [folder, *folder.rglob("*")] if path.is_file())
    if stranger := _first_stranger({path.relative_to(folder).as_posix(): path.read_bytes for path in paths}):
        raise GraderError(
            f"{folder / stranger} is not part of an earlier handout, and would be lost. Choose another --out."
        )
    if archive.exists():
        with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(archive) as earlier:
            names = (name for name in earlier.namelist() if not name.endswith("/"))
            if not _first_stranger({name.split("/", 1)[-1]: partial(earlier.read, name) for name in names}):
                return
        raise GraderError(f"{archive} is not an earlier handout, and would be lost. Choose another --out.")


def _first_stranger(files: Mapping[str, Callable[[], bytes]]) -> str | None:
    """A file that is not as a release left it."""
    manifest = files.get(f"{INSIDE}/{MANIFEST}")
    released = json.loads(manifest())["files"] if manifest else {}
    for name, read in files.items():
        is_ours = released and {INSIDE, REPORT_FOLDER, "__pycache__", ".pytest_cache"} & set(name.split("/"))
        if not is_ours and released.get(name) != _digest(read()):
            return name
    return None


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
