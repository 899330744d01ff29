"""A whole class: from the download of a learning platform to the files that it takes back.

    intake ──► grading ──► .state/ ───────┐
       │                                  ├──► publishing ──► reports, grade files
       └── the sheet ──► desk.sqlite ─────┘
           the desk ───►

A person's decision is a value in a *cell*, such as one hand-in's mark for one question. The sheet has cells of its own.
Every change notes the version of the work and the points that it was made for, and a grade waits when either has moved,
or when the two cells disagree. Undo is a further change. A record in `.state/` is never changed, so the desk can read
it while a batch runs.
"""
