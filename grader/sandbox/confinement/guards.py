"""The four guards of a confined child: resource limits, no capabilities, Landlock and seccomp. Linux only."""

import ctypes
import errno
import fcntl
import os
import resource
import signal
import tempfile
import termios
from dataclasses import dataclass
from pathlib import Path

import landlock
import pyseccomp as seccomp
from landlock import FSAccess

from grader.sandbox.requests import Enter

PR_SET_PDEATHSIG, PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS = 1, 22, 38
SECCOMP_MODE_FILTER = 2
CAPABILITY_VERSION_3 = 0x20080522
CLONE_THREAD, CLONE_FILES = 0x10000, 0x400
MAX_OPEN_FILES = 128
FIRST_UNUSED_ID = 20_000

# Calls that act only on the process itself, on descriptors that it holds, or on paths that Landlock judges.
HARMLESS = """
    read readv pread64 write writev pwrite64 lseek close close_range dup dup2 dup3 ftruncate fsync fdatasync
    stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat getdents64
    getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2
    brk mmap munmap mremap mprotect madvise mbind futex membarrier set_robust_list set_tid_address rseq
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall pause alarm setitimer
    clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times getrusage getrlimit
    poll ppoll select pselect6 sched_yield sched_getaffinity getcpu getrandom uname sysinfo
    getpid gettid getppid getuid geteuid getgid getegid capget exit exit_group
""".split()  # noqa: SIM905

_libc = ctypes.CDLL(None, use_errno=True)


class _Filter(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


@dataclass(frozen=True)
class Policy:
    readable: list[str]
    listable: list[str]
    """Folders that Python must list in order to import, though not all in them is readable."""
    guards: list[str]


class Guards:
    """Made once in the fork server, and applied in each child straight after the fork."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._folders = [path for path in policy.readable if Path(path).is_dir()]
        self._files = [path for path in policy.readable if not Path(path).is_dir()]
        self._filter = _compile_filter()

    def apply(self, request: Enter) -> None:
        guards = self._policy.guards
        if "rlimits" in guards:
            _limit_resources(request)
        if "landlock" in guards:
            self._restrict_files(request.scratch)
        if "user" in guards:
            _become_nobody(request.scratch)
        if "capabilities" in guards:
            header, none = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION_3, 0), (ctypes.c_uint32 * 6)()
            _check(_libc.capset(header, none))
        _prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        if "seccomp" in guards:
            program = _Filter(len(self._filter) // 8, self._filter)
            _prctl(PR_SET_NO_NEW_PRIVS, 1)
            _prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, ctypes.addressof(program))

    def _restrict_files(self, scratch: str) -> None:
        read = FSAccess.READ_FILE | FSAccess.READ_DIR
        special = FSAccess.MAKE_CHAR | FSAccess.MAKE_BLOCK | FSAccess.MAKE_SOCK | FSAccess.MAKE_FIFO
        ruleset = landlock.Ruleset()
        ruleset.allow(*self._folders, "/proc/self", rules=read)
        ruleset.allow(*self._files, rules=FSAccess.READ_FILE)
        ruleset.allow(*self._policy.listable, rules=FSAccess.READ_DIR)
        ruleset.allow(os.devnull, rules=FSAccess.all_file() & ~FSAccess.EXECUTE)
        ruleset.allow(scratch, rules=FSAccess.all() & ~(special | FSAccess.MAKE_SYM | FSAccess.EXECUTE))
        ruleset.apply()


def _become_nobody(scratch: str) -> None:
    """Stands in for Landlock where private folders are closed to other users. No two children share an id."""
    user = FIRST_UNUSED_ID + os.getpid() % 40_000
    Path(scratch).parent.chmod(0o711)
    for path in (Path(scratch), *Path(scratch).rglob("*")):
        os.chown(path, user, user)
    os.setgroups([])
    os.setresgid(user, user, user)
    os.setresuid(user, user, user)


def _limit_resources(request: Enter) -> None:
    # No RLIMIT_CPU: it would make the CPU clock, which times vectorized code, advance only in ticks.
    mapped = int(Path("/proc/self/statm").read_bytes().split()[0]) * resource.getpagesize()
    for kind, value in (
        (resource.RLIMIT_AS, mapped + (request.limits.memory_mb << 20)),
        (resource.RLIMIT_FSIZE, request.limits.scratch_mb << 20),
        (resource.RLIMIT_NOFILE, MAX_OPEN_FILES),
        (resource.RLIMIT_CORE, 0),
    ):
        hard = resource.getrlimit(kind)[1]
        limit = value if hard == resource.RLIM_INFINITY else min(value, hard)
        resource.setrlimit(kind, (limit, limit))


def _compile_filter() -> bytes:
    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))

    def allow(name: str, *conditions: seccomp.Arg) -> None:
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) >= 0:  # not every processor has every call
            rules.add_rule(seccomp.ALLOW, name, *conditions)

    for name in HARMLESS:
        allow(name)
    for name, flags in (("open", 1), ("openat", 2)):
        # Before its third version, Landlock lets O_RDONLY | O_TRUNC empty a read-only file.
        allow(name, seccomp.Arg(flags, seccomp.MASKED_EQ, os.O_TRUNC, 0))
        for mode in (os.O_WRONLY, os.O_RDWR):
            allow(name, seccomp.Arg(flags, seccomp.MASKED_EQ, os.O_ACCMODE, mode))
    for command in (fcntl.F_GETFD, fcntl.F_SETFD, fcntl.F_GETFL, fcntl.F_DUPFD, fcntl.F_DUPFD_CLOEXEC):
        allow("fcntl", seccomp.Arg(1, seccomp.EQ, command))  # not F_SETOWN, which sends signals
    for command in (termios.TCGETS, termios.TIOCGWINSZ, termios.FIOCLEX, termios.FIONCLEX):
        allow("ioctl", seccomp.Arg(1, seccomp.EQ, command))
    allow("prlimit64", seccomp.Arg(0, seccomp.EQ, 0), seccomp.Arg(2, seccomp.EQ, 0))  # read its own only
    thread = CLONE_THREAD | CLONE_FILES
    allow("clone", seccomp.Arg(0, seccomp.MASKED_EQ, thread, thread))
    # A filter cannot see clone3's flags. Told that it does not exist, the C library falls back on clone.
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()


def _prctl(*arguments: int) -> None:
    _check(_libc.prctl(*map(ctypes.c_ulong, (*arguments, 0, 0, 0)[:5])))


def _check(status: int) -> None:
    if status < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
