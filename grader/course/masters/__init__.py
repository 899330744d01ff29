"""Solved notebooks, read by the rules of the tool that they were written for."""
