"""The half of a batch that runs student code. It stores verdicts, and knows nothing of marks."""
