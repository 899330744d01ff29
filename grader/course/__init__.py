"""Assignments, solutions, variants and rubrics: loading and validation."""
