"""Turns verdicts and causes into points. Everything here is a pure function, and runs no code.

1. `settle.py` gives each check its `CheckResult`, from the verdicts and the causes alone. One mistake costs once:
   a check that fails after one that it relies on is *blocked*, unless it has a cause of its own.
   `blame.py` says which failures are one mistake, and how large that is.
2. Under a rubric, `faults.py` traces each check to the mistakes that spoil it, and `deductions.py` charges for each.
3. `score.py` adds those up with the instructor's marks, in exact fractions, which `rounding.py` rounds once.

A batch stores what step 1 gives, so new points or credits never call for a new run.
"""
