"""Erasing a person from the record, and having the posts that tell of them rewritten or withdrawn."""

from collections import Counter, defaultdict
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection

from bot.app import outdated_posts
from bot.app.digests.make import PUBLIC_PART
from bot.app.privacy import UNSHOWABLE
from bot.domain.change import Person
from bot.domain.period import Month
from bot.errors import InputError
from bot.github.accounts import account_key
from bot.store import changes, comment_requests, editions, found_texts, installations, jobs, people, posts, repositories
from bot.store import erasure as erase
from bot.store.changes import Touched
from bot.store.database import Database
from bot.store.rows import Post, StoredEdition
from bot.text.erased_names import ErasedPerson


def erase_person(database: Database, who: str, now: datetime, *, dry_run: bool) -> "Erasure":
    # The search reads every change, which must not keep the server from writing.
    with database.transaction(write=False) as connection:
        person = identify(connection, who)
        named = erase.changes_naming(connection, person)
    with database.transaction() as connection:
        erasure = Erasure(connection, person, now)
        for installation in installations.every(connection):
            erasure.from_installation(installation.id, named)
        found_texts.forget_replayed_commands(connection)
        if dry_run:
            connection.rollback()
    database.empty_log()  # it holds the old pages
    return erasure


class Erasure:
    def __init__(self, connection: Connection, person: ErasedPerson, now: datetime) -> None:
        self._connection, self.person, self._now = connection, person, now
        self.counts = Counter[str]()
        """By what was counted, in the singular."""
        self.withdrawn: list[Post] = []
        self.rewritten: list[Post] = []
        self.replies = 0

    def from_installation(self, installation: int, named: dict[int, list[str]]) -> None:
        self._installation, self._outdated = installation, set[str]()
        people.erase(self._connection, installation, self.person)
        for repo_id in repositories.of_installation(self._connection, installation):
            self._from_work(repo_id, named.get(repo_id, []))
            self._from_corrections(repo_id)
            # The search finds their name in the posts and replies that are not written from the record.
            outdated_posts.search_anew(self._connection, repo_id, installation, self._now)
        subjects = erase.from_choices(self._connection, installation, self.person)
        self.counts["choice"] += len(subjects)
        self._outdated.update(subjects)
        self.counts["comment"] += erase.from_webhooks(self._connection, installation, self._is_theirs)
        self._from_comments()
        if texts := editions.forget(self._connection, installation, self._is_named_in):
            self.counts["text by the editor"] += len(texts)
            self._outdated.update(key.removesuffix(PUBLIC_PART) for key in texts)
        self._revisit_posts()

    def _is_theirs(self, user_id: int) -> bool:
        return account_key(user_id) in self.person.keys

    def _is_named_in(self, edition: StoredEdition) -> bool:
        statements = (edition.text or {}).get("statements", ())
        texts = [each.get(key, "") for each in statements for key in ("text", "heading", "search")]
        is_theirs = any(f":{key}/" in edition.key for key in self.person.keys)
        return is_theirs or any(self.person.unnamed(text) != text for text in texts)

    def _from_work(self, repo_id: int, keys: list[str]) -> None:
        by_month = defaultdict[Month, set[str]](set)
        for key in keys:
            if row := erase.from_change(self._connection, repo_id, key, self.person):
                self.counts["change"] += 1
                for month in {month for time in Touched().add(row).times for month in outdated_posts.months_of(time)}:
                    by_month[month].update(changes.people_in(row["details"]))
        for month, persons in by_month.items():
            self._outdate(repo_id, {month}, persons)
        months, times = erase.from_notes(self._connection, repo_id, self.person)
        self._outdate(repo_id, months.union(*map(outdated_posts.months_of, times)), None)
        erase.from_indexes(self._connection, repo_id, self.person.keys)

    def _from_corrections(self, repo_id: int) -> None:
        keys = erase.from_corrections(self._connection, repo_id, self.person)
        self.counts["correction"] += len(keys)
        for change in changes.rows_of(self._connection, repo_id, keys).values():
            self._outdate(repo_id, outdated_posts.months_of(change["landed_at"]), None)

    def _from_comments(self) -> None:
        """The rows stay, emptied: they keep a redelivered comment from running again, and lead to our reply."""
        connection = self._connection
        for row in erase.stored_comments(connection, self._installation):
            if self._is_theirs(row.user_id):
                comment = replace(row.comment, user_id=0, login="", body="")
            else:
                comment = replace(row.comment, body=self.person.unnamed_command(row.comment.body))
            if comment == row.comment:
                continue
            self.counts["comment"] += 1
            state = "answered" if row.state == "answered" else "ignored"
            comment_requests.change(connection, row.key, comment=comment, user_id=comment.user_id, state=state)
            comment_requests.change_reply(connection, row.key, text=None, sources=[UNSHOWABLE])
            if row.attempted:
                self.replies += 1
                jobs.enqueue(connection, "retract", [row.post], self._installation, self._now)

    def _revisit_posts(self) -> None:
        connection, installation = self._connection, self._installation
        for post in posts.of_installation(connection, installation):
            is_theirs = post.person in self.person.keys
            if is_theirs and not post.place_id:
                posts.remove(connection, post.key)
            elif post.state == "gone" or not post.place_id:
                continue
            elif is_theirs:
                posts.change(connection, post.key, sources=[*post.sources, UNSHOWABLE])
                jobs.enqueue(connection, "retract", [post.key], installation, self._now)
                self.withdrawn.append(post)
            elif post.period and {post.key, post.key.removesuffix("/draft")} & self._outdated:
                posts.change(connection, post.key, fingerprint=None)
                jobs.enqueue(connection, "publish", [post.key], installation, self._now)
                self.rewritten.append(post)

    def _outdate(self, repo_id: int, months: set[Month], persons: set[str] | None) -> None:
        if months:
            periods = outdated_posts.periods_over(months)
            keys = posts.keys_drawing_on(self._connection, self._installation, repo_id, periods, persons)
            self._outdated.update(keys)


def identify(connection: Connection, who: str) -> ErasedPerson:
    """Like a digest, takes a git identity with someone's full name for theirs. Never joins two accounts."""
    known = people.every(connection)
    known += [Person(account_key(user_id), login) for user_id, login in erase.commenters(connection)]
    wanted = who.strip().removeprefix("@").casefold()
    found = [each for each in known if (each.login or "").casefold() == wanted] or [
        each for each in known if wanted in map(str.casefold, (each.name or "", *each.emails))
    ]
    if not wanted or not found:
        raise InputError(f"nobody is recorded with the login, name or address {who!r}; they may be erased already")
    keys = {each.key for each in found}
    has_account = any(each.login for each in found)
    names = {each.name for each in known if each.key in keys and each.name and " " in each.name}
    keys |= {each.key for each in known if each.name in names and not (has_account and each.login)}
    aliases = [each for each in known if each.key in keys]
    accounts = {each.key: each.login for each in aliases if each.login}
    if len(accounts) > 1:
        raise InputError(f"{who!r} could be the account {' or '.join(sorted(accounts.values()))}; give just one")
    return ErasedPerson(aliases)
