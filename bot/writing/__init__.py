"""From a digest to its narrative."""
