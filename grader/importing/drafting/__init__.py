"""Works out an answer's contract from the calls that it was seen to get.

`examples.py` finds its kind and its arguments, and `sizing.py` which of their sizes are tied. `widening.py` proposes
what the tests never varied. `trials.py` tries each draft on the solution, and `drafts.py` writes it as Python.
"""
