"""From a digest and its narrative to Markdown, HTML and JSON."""
