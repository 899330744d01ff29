"""What keeps a child in: its guards, the paths that it may read, and a self-test that shows them to hold."""
