"""Builds a corpus of labelled changes and trains the model of kinds on it."""
