"""An autograder for neural-network courses. Assignment authors import `grader.checks`."""

__version__ = "0.2.0"
