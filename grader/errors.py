"""Errors that end a command with a message instead of a traceback."""


class GraderError(Exception):
    """Something that the person running the command can put right."""


class AuthoringError(GraderError):
    """A fault in a course: its checks, reference, variants or rubric."""


class RefusedError(GraderError):
    """A hand-in that cannot be read safely, or holds nothing to grade."""


class NeedsTorchError(GraderError):
    """The assignment cannot be graded without PyTorch, which is not installed."""
