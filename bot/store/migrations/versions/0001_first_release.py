"""Where upgrades begin. A new database is made from `tables.py` instead."""

revision = "0001"
down_revision = None
