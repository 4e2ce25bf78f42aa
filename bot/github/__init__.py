"""GitHub's API: authentication, reading history and posting."""
