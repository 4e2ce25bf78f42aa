"""Commands in comments: reading them and carrying them out."""
