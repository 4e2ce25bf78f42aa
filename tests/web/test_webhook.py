import asyncio
import hashlib
import hmac
import io
import json
from urllib.parse import urlencode

import aiohttp
import pytest
from sqlalchemy import event

from bot.store import webhook_events
from tests.harness import running

SECRET = "sesame"
MERGED = {
    "action": "closed",
    "installation": {"id": 1},
    "repository": {"id": 2},
    "pull_request": {"merged": True, "title": "Ship it 🚢", "body": None},
}
BODY = json.dumps(MERGED, ensure_ascii=False).encode()


def signed(body, secret=SECRET):
    return "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()


async def send(bot, body=BODY, **changed):
    usual = {"Content_Type": "application/json", "X_GitHub_Event": "pull_request", "X_GitHub_Delivery": "one"}
    headers = usual | {"X_Hub_Signature_256": signed(body) if isinstance(body, bytes) else "sha256=0"} | changed
    headers = {name.replace("_", "-"): value for name, value in headers.items() if value is not None}
    async with aiohttp.request(
        "POST", f"{bot.url}/webhook", data=io.BytesIO(body) if isinstance(body, bytes) else body, headers=headers
    ) as response:
        return response.status


async def stored(bot):
    return sorted(row.delivery for row in await bot.rows("events"))


@pytest.fixture
async def bot(tmp_path, database_url):
    async with running(tmp_path, database_url=database_url, webhook_secret=SECRET) as bot:
        yield bot


async def test_each_delivery_is_stored_once_before_its_answer(bot):
    ids = [f"id{number:02}" for number in range(40)]
    statuses = await asyncio.gather(*(send(bot, X_GitHub_Delivery=id_) for id_ in ids * 2))
    assert set(statuses) == {202}
    assert await stored(bot) == ids


async def test_a_comment_and_its_id_are_stored_to_the_letter(bot):
    await bot.settle()
    bot.service.sweep.close()
    text, id_ = '/digest note \x00 "quoted" \\u0041 é 🚢\r\n', '"\\n$.['
    comment = {"id": 2**63 - 1, "node_id": "C", "user": {"id": 3, "login": "al"}, "updated_at": "2025-10-01T10:00:00Z"}
    payload = MERGED | {"action": "created", "issue": {"node_id": "I"}, "comment": comment | {"body": text}}
    assert await send(bot, json.dumps(payload).encode(), X_GitHub_Event="issue_comment", X_GitHub_Delivery=id_) == 202
    kept = (await bot.read(webhook_events.pending))[id_].comment
    assert (kept.id, kept.body, kept.written_at.isoformat()) == (2**63 - 1, text, "2025-10-01T10:00:00+00:00")


async def test_a_form_is_read_like_json(bot):
    form = urlencode({"payload": BODY.decode()}).encode()
    assert await send(bot, form, Content_Type="application/x-www-form-urlencoded") == 202
    assert await stored(bot) == ["one"]


async def test_what_is_refused_or_not_used_is_not_stored(bot):
    async def endless():
        for _ in range(26):
            yield b" " * 2**20

    sha1 = "sha1=" + hmac.new(SECRET.encode(), BODY, hashlib.sha1).hexdigest()
    without_repository = json.dumps(MERGED | {"repository": None}).encode()
    cases = {
        "unsigned": (401, send(bot, X_Hub_Signature_256=None)),
        "another secret": (401, send(bot, X_Hub_Signature_256=signed(BODY, "other"))),
        "only SHA-1": (401, send(bot, X_Hub_Signature_256=None, X_Hub_Signature=sha1)),
        "signature not ASCII": (401, send(bot, X_Hub_Signature_256="sha256=é")),
        "no event": (400, send(bot, X_GitHub_Event=None)),
        "no delivery id": (400, send(bot, X_GitHub_Delivery=None)),
        "cut JSON": (400, send(bot, BODY[:-5])),
        "not UTF-8": (400, send(bot, b'{"action": "\xff"}')),
        "a list": (400, send(bot, b"[]")),
        "deeply nested": (400, send(bot, b'{"a":' * 100_000)),
        "no repository": (400, send(bot, without_repository)),
        "an id out of range": (400, send(bot, json.dumps(MERGED | {"repository": {"id": 2**70}}).encode())),
        "unused and malformed": (400, send(bot, b"{", X_GitHub_Event="star")),
        "too large": (413, send(bot, b" " * (25 * 2**20 + 1))),
        "too large, in chunks": (413, send(bot, endless())),
        "ping": (202, send(bot, b'{"zen": "Hello"}', X_GitHub_Event="ping")),
        "not merged": (202, send(bot, json.dumps(MERGED | {"pull_request": {"merged": False}}).encode())),
    }
    assert {name: await sent for name, (_, sent) in cases.items()} == {name: case[0] for name, case in cases.items()}
    assert await stored(bot) == []


async def test_a_large_payload_within_the_limit_is_taken(bot):
    assert await send(bot, json.dumps(MERGED | {"padding": "x" * 24 * 2**20}).encode()) == 202


async def test_without_a_secret_nothing_is_accepted(tmp_path):
    async with running(tmp_path, app_id=None, private_key=None, webhook_secret=None) as bot:
        assert await send(bot, X_Hub_Signature_256=signed(BODY, "")) == 401
        assert await stored(bot) == []


async def test_a_full_database_answers_503_and_keeps_what_it_acknowledged(tmp_path):
    async with running(tmp_path, webhook_secret=SECRET) as bot:
        await bot.settle()
        bot.service.sweep.close()
        event.listen(bot.service.db.engine, "checkout", lambda raw, *_: raw.execute("PRAGMA max_page_count=1"))
        answers = {f"{number:0150}": None for number in range(60)}
        for id_ in answers:
            answers[id_] = await send(bot, X_GitHub_Delivery=id_)

        assert set(answers.values()) == {202, 503}
        async with aiohttp.request("GET", f"{bot.url}/healthz") as health:
            assert health.status == 503
        assert await stored(bot) == [id_ for id_, status in answers.items() if status == 202]
