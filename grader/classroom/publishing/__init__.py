"""The half of a batch that makes reports and grade files from stored verdicts and decisions. It runs no code."""
