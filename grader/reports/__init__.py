"""A `Result` as a terminal summary, an HTML page and JSON."""
