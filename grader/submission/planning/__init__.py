"""Decides which of a hand-in's top-level statements a child runs.

A real notebook loads data, trains and plots between its definitions. Running all of that for each unit is slow, so
a unit is first tried on a slice of the code, and in full only if it then loses a point. `grading/tries.py` makes the
tries, and the best one counts. A child knows nothing of this: it runs the `Program` that it is given.

`Extent.NEEDED` is the first try. It runs:

1. the statements that can be seen to give a value to a name that the unit reads, followed from name to name and
   from file to file (`needs.py`). These are the *needed* statements;
2. whatever else takes no time and cannot disturb those: definitions, constants, and imports of light libraries.

It imitates the libraries that only display things, such as matplotlib and tqdm.

`Extent.ALL` runs every statement, as Python or Jupyter would. It imitates only what is not installed, and gives the
GPU's work to the CPU. A needed statement has the rubric's time limit, and any other a short one.

`Extent.AS_DEFINED` does the same, but keeps the unit as it was when the student first called it. In a notebook, it
leaves out each later statement that rebinds, deletes or changes a name that the unit needs, as `loss = loss(X, y)`
does. That try counts if those statements only broke the unit. If it still runs after them, or is called after them,
the change may be the student's last word, and the unit is held.

The slice is a guess. A unit that fails on it gets the other tries, so a wrong guess costs no point. But a unit that
passes on it is not tried again, even if a statement that was left out would have spoilt it.
"""
