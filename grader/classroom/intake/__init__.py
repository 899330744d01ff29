"""Reads what the instructor brings: the download, the rosters and the marks sheet."""
