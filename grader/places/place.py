"""This machine, as a place to run jobs."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from grader.grading.context import Context
from grader.grading.workers import Answer, Item, in_workers
from grader.places.handins import Request, run_handin
from grader.results import Result


class Place:
    is_here = True

    def __init__(self, context: Context, jobs: int = 1) -> None:
        """For another place, the context only serves to score and to report."""
        self.context, self._jobs = context, jobs

    def call(self, job: Callable[[Context], bytes]) -> bytes:
        return job(self.context)

    def grade(self, job: Callable[[Context], Result]) -> Result:
        return job(self.context)

    def run(self, request: Request) -> Result:
        """One hand-in of a batch."""
        return self.grade(partial(run_handin, request=request))

    def map(self, work: Callable[[Item], Answer], items: Sequence[Item]) -> Iterator[tuple[Item, Answer]]:
        """Each item with its answer, as they finish. `work` runs on this machine, and may call `run`."""
        return in_workers(self.context, work, items, self._jobs)
