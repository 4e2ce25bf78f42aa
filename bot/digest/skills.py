"""The skills that some work shows, each with the changes behind it."""

from collections import defaultdict

from bot.digest.files import role
from bot.digest.languages import Work
from bot.digest.model import Evidence

_BY_ROLE = {"ci": "CI/CD", "build": "Build systems", "docs": "Documentation", "test": "Testing"}


def skills(work: Work) -> tuple[Evidence, ...]:
    found = defaultdict(list)
    for change, files in work:
        if files and (name := _BY_ROLE.get(role(max(files, key=lambda file: file.added).path))):
            found[name].append(change.id)
    return tuple(Evidence(name, len(ids), tuple(ids)) for name, ids in sorted(found.items(), key=lambda x: -len(x[1])))
