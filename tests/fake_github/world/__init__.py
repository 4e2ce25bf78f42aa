"""What GitHub holds, and what people do to it."""
