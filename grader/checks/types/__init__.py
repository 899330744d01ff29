"""The types of check. The rest of the engine knows only `CheckType`, and its `Role`."""
