"""Grades one hand-in, by putting the other packages together. `pipeline.py` is the place to start.

For each unit there are three loops, one inside the other. `choose.py` goes through the definitions that could be the
answer. `tries.py` goes through the ways to run the top-level code around one. `assess.py` runs one such try: the checks
on the results, then those on the method, each followed by the quick explainers. Correct work goes round each once.
"""
