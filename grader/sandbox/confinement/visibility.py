"""Which paths a confined child may read: Python and its libraries, less everything private."""

import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path

from grader.packaging import PACKAGE

SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/usr/share/zoneinfo"),
    *("/etc/ld.so.cache", "/etc/localtime", "/dev/urandom", "/dev/random", "/dev/zero"),
    *("/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system/cpu"),
)


def library_folders() -> list[str]:
    """The entries of `sys.path` that hold libraries, and not a checkout or the current folder."""
    known = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    known += [sysconfig.get_config_var("DESTSHARED") or known[0]]
    if (numpy := find_spec("numpy")) and numpy.origin:
        known.append(str(Path(numpy.origin).parents[1]))
    roots = {Path(folder).resolve() for folder in known}
    return [entry for entry in sys.path if entry and Path(entry).resolve() in roots]


def readable(private: Iterable[Path]) -> list[str]:
    """Landlock grants whole folders, so one that holds something private is replaced by its other entries.

    The grader's own package is private too: an installed one holds the bundled course.
    """
    hidden = {path.resolve() for path in (*private, PACKAGE)}
    roots = [*library_folders(), str(Path(sys.base_prefix, "lib")), *SYSTEM]
    return sorted({str(part) for root in roots for part in _without(Path(root).resolve(), hidden)})


def _without(path: Path, hidden: set[Path]) -> Iterator[Path]:
    if path in hidden or not path.exists() or _is_grader(path):
        return
    is_library_folder = path.name in {"site-packages", "dist-packages"} and (path / "grader").is_dir()
    if not is_library_folder and not any(secret.is_relative_to(path) for secret in hidden):
        yield path
    elif path.is_dir():
        # A link needs no rule: what counts is whether its target has one.
        for entry in (entry for entry in path.iterdir() if not entry.is_symlink()):
            yield from _without(entry, hidden)


def _is_grader(path: Path) -> bool:
    return path.name == "grader" and (path / "bundled").is_dir()
