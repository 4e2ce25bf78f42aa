"""Getting digests, notices and messages out exactly once, and taking them back."""
