"""Digestbot: monthly digests of merged work."""
