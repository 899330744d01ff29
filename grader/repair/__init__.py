"""Reads and edits a student's functions, in search of the line at fault. Nothing here runs code, or judges it."""
