"""Runs student code in a child process, and brings back plain observations."""
