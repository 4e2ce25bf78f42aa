"""Starting jobs: the sweep, and a runner for each database."""
