class InputError(Exception):
    """Something the user supplied is wrong. The message is one line that names the cause."""
