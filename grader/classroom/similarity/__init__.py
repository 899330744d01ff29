"""Ranks pairs of hand-ins by what they share. It is evidence for a person, and never changes a grade."""
