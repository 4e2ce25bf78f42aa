"""What a client meets over HTTP."""
