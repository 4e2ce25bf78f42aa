"""From the store to a digest in words: the one route that every post, message and preview takes."""
