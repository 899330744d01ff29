"""An autograder for neural-network courses. Assignment authors import `grader.checks`."""

__version__ = "0.1.0"
