"""The app's work, and the sweep and runners that start it."""
