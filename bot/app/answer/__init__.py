"""Answering `/digest` comments."""
