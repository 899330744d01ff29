"""Finds the line at fault. It looks at the values first, and then edits the code until the failed check passes.

For one check, the search works on its smallest failing case, an `Experiment`:

1. The case is run once with every statement recorded, and so is the reference, in its own child. `alignment.py` sets
   the two side by side. A value is right if the reference has it too, and so is all that went into it.
2. `tracing.py` walks back from the wrong result until it meets right values. `suspects.py` ranks what it passed.
3. `search.py` tries the edits that `grader/repair/` proposes, on those first. If none passes, it takes the two that
   came nearest, and looks for a second edit on top of each.
4. An edit proves its line if the whole check then passes, passes on fresh inputs, and breaks nothing that was right.
   `compensation.py` refuses one that only makes up for the mistake. If an edit on another line explains more, that one
   is believed instead.

`repairing.py` does this for each failed check in turn. A proven edit stays in place, so a later check that then passes
has the same cause, and one that still fails is searched for a further mistake. Where no edit works, a line is marked
only if the walk left no other.
"""
