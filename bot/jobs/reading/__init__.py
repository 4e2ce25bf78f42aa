"""Keeping the record in step with GitHub."""
