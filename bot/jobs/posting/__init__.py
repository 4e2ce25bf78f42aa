"""Deciding what is due, and getting it onto GitHub exactly once."""
