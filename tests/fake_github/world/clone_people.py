"""Gives the authors in a clone GitHub accounts: one for all who share an address or a full name."""

import re
import unicodedata
from collections import Counter, defaultdict

NOREPLY = re.compile(r"(?:\d+\+)?([^@]+)@users\.noreply\.github\.com", re.IGNORECASE)


def create_accounts(github, entries, coauthors):
    """A co-author who wrote no commit gets an account only if their address names one."""
    pairs = Counter((entry.author, entry.mapped) for entry in entries)
    pairs.update((who, who) for who in coauthors if NOREPLY.fullmatch(who.email))
    named = {account.name.casefold(): account for account in github.accounts.values() if account.name}
    for group in _groups(pairs):
        emails = sorted({who.email.lower() for pair in group for who in pair if who.email})
        name = max(group, key=lambda pair: (" " in pair[1].name, pairs[pair]))[1].name
        logins = [match[1] for pair in group for who in pair if (match := NOREPLY.fullmatch(who.email))]
        known = [*map(github.emails.get, emails), *(github.accounts.get(login.lower()) for login in logins)]
        account = next(filter(None, known), None) or (named.get(name.casefold()) if _is_distinctive(name) else None)
        account = account or github.user(logins[0] if logins else _free_login(github, name), name, emails=emails)
        github.emails.update(dict.fromkeys(emails, account))


def _is_distinctive(name):
    """A full name or a long handle; "Alex" and "root" may be many people."""
    return " " in name or len(name) >= 10


def _keys(pair):
    for name, email in pair:
        if email:
            yield f"@{match[1].lower()}" if (match := NOREPLY.fullmatch(email)) else email.lower()
        if _is_distinctive(name):
            yield name.casefold()


def _groups(pairs):
    leaders = {}

    def leader(key):
        while leaders.setdefault(key, key) != key:
            key = leaders[key]
        return key

    for pair in pairs:
        for key in _keys(pair):
            leaders[leader(pair)] = leader(key)
    groups = defaultdict(list)
    for pair in pairs:
        groups[leader(pair)].append(pair)
    return groups.values()


def _free_login(github, name):
    plain = unicodedata.normalize("NFKD", name.removesuffix("[bot]")).encode("ascii", "ignore").decode()
    stem, suffix = "-".join(re.findall(r"[a-z0-9]+", plain.lower())) or "user", "[bot]" * name.endswith("[bot]")
    while stem + suffix in github.accounts:
        stem += "-x"
    return stem + suffix
