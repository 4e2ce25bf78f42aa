"""Reading history from a clone."""
