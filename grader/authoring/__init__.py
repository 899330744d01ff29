"""Tools for those who write assignments: `new`, `verify` and `release`."""
