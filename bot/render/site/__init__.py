"""The static site, and the parts that standalone HTML pages share with it."""
