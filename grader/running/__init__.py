"""Runs a definition on a check's cases, and compares what it returns with the answer key.

One `Runner` runs every program: a student's, a student's with edits, the reference, and the reference with a variant.
All get the same inputs from `inputs.py`. The `AnswerKey` is the reference's runners behind a `Cache`. In a handout
there is no reference, and the cache comes full.

A `Harness` joins one of the student's runners to the key and the rubric. It is all that a check type or an explainer
is given, and its `fit` answers "which version of the reference returns this?".
"""
