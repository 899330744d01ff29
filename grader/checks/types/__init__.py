"""The types of check. Each is one file, and the rest of the engine knows only `CheckType`."""
