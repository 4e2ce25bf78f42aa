"""The digestbot command: one module for each subcommand."""
