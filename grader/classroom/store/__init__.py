"""The one SQLite file of a class: its register, and all that a person decided."""
