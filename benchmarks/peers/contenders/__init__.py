"""One module for each way to grade the class."""
