"""Proposes small edits of a student's function. Nothing here runs code, or judges it: `explain/lines/` does.

A *survey* is one instrumented run, which tells which statements ran, the kind and shape of each value, and in its
recording what was made from what. From it, each statement becomes a `Site`, and `edits.py` lists the edits to try
there, the most trustworthy first. They are made of the student's own names, so nothing of the reference enters a child.
An edited function is compiled alone, and a child swaps it in for one run.
"""
