"""From changes to digests and profiles. Pure: no network, database or clock."""
