"""The desk's routes. Each file is one Flask blueprint."""
