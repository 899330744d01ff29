"""Reads a hand-in, and finds the definitions to grade. Nothing here runs the student's code.

`files.py` reads a folder or an archive into memory. A `Source` is one file, split into top-level `Statement`s. A
`Tree` is all of them beside the starter's. `search.py` ranks the definitions that could be a unit's answer, and
`planning/` turns one into a `Program` for a child to run.
"""
