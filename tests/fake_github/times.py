"""Moments as tests write them and as GitHub prints them."""

from datetime import UTC, datetime, timedelta


def moment(value):
    """A datetime or an ISO string (UTC unless it says otherwise), in whole seconds as on GitHub."""
    parsed = datetime.fromisoformat(value) if isinstance(value, str) else value
    return (parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)).replace(microsecond=0)


def stamp(value):
    return value and value.isoformat().replace("+00:00", "Z")


class Clock:
    """A clock that stands still until it is moved. Call it for the time."""

    def __init__(self, now):
        self.set(now)

    def __call__(self):
        return self.now

    def set(self, now):
        self.now = moment(now)

    def advance(self, **delta):
        self.now += timedelta(**delta)
