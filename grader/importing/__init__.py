"""Makes an ordinary course of an assignment that an instructor already has.

1. `master.py` gathers its files, and works out the starter. `answers.py` finds what students must write.
2. `scripts.py` lists the statements and the tests to run. `recording.py` runs them in the sandbox, where `spy.py`
   describes each call to an answer.
3. `drafting/` turns an answer's calls into a contract, with the other sizes and settings that the solution handles.
4. `their_tests.py` cuts each test out with what it needs, and keeps those that pass on the solution.
5. `writing.py` makes the course's files, and `updating.py` merges them with any that the instructor has edited.
"""
