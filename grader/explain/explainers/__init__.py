"""Each file holds the explainers of one kind of cause. `grader/explain/__init__.py` tells how to add one."""
