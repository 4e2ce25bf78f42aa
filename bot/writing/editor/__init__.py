"""A model with look-ups, which writes the text above the fold."""
