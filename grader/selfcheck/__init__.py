"""The self-check in a handout: the same engine, with recorded observations in place of the reference."""
