"""Runs student code in a child process, and brings back plain observations.

A `Launcher` starts a `Child`: by forking a server that has the heavy libraries loaded (`server.py`) and applying the
guards of `confinement/`, or, for trusted code, as a new interpreter. The parent sends it pickled `requests.py`, and
reads `replies.py` through `wire.py`, which executes nothing and believes no size. A watchdog thread in `process.py`
ends a child that passes its `TimeLimit` or its memory. A `Session` hides that a child can die: it starts another, and
tells it to pass over the top-level statement that ended the last.
"""
