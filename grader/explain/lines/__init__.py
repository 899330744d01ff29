"""Finds the line at fault, by editing the student's code until a failed check passes.

For one check, the search works on its smallest failing case, an `Experiment`:

1. `tracing.py` changes the value of each line in turn, to see which lines feed the wrong result. It clears those that
   also feed a right result, or that lead to a value which the reference computes too. The rest are the suspects.
2. `search.py` tries the edits that `grader/repair/` proposes, on the suspects first. If none passes, it takes the two
   that came nearest, and looks for a second edit on top of each.
3. An edit proves its line if the whole check then passes, passes on fresh inputs, and breaks nothing that was right.
   If an edit on an earlier line explains more, that one is believed instead.

`repairing.py` does this for each failed check in turn. A proven edit stays in place, so a later check that then passes
has the same cause, and one that still fails is searched for a further mistake. Where no edit works, the suspects are
reported.
"""
