"""Times the grader beside nbgrader, otter-grader and pytest, on the same class and the same checks."""
