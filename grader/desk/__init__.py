"""The marking desk: a batch's output folder, in the browser. It grades nothing, and leaves that to `grader batch`.

A key or a form becomes a *command*, which `templates/outbox.js` keeps until `pages/sync.py` has stored it. One that is
sent twice counts once.
"""
