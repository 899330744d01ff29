"""Loads a hand-in in a child, as Python or Jupyter would, but with nobody at the keyboard.

Python's own import system finds the files (`importer.py`). Each is run one statement at a time (`toplevel.py`), so a
statement that raises or takes too long (`timekeeper.py`) costs only the names that it would have defined. Prompts,
plots, IPython's magics and the GPU have stand-ins. `runtime.py` puts these together.
"""
