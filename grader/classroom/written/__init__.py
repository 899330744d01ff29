"""Finds a hand-in's written answers, and shows them as the student saw them. Nothing in them runs, or is fetched."""
