"""A post, its message, the admin page's preview, `preview --from-app` and the site carry the same document."""

import html
import re

import pytest

from bot.app.operate.preview import preview
from tests.mail_server import part
from tests.rendered import render


def words(text):
    return " ".join(re.sub(r"https://\S+|(?<!\S)(?:[*>]|[-=]{3,})(?!\S)", "", text).split())


def on_page(page):
    return words(html.unescape(re.sub(r"<[^>]*>", "", re.sub(r"</(?:p|li|h\d)>", " ", page))))


@pytest.mark.parametrize("writer", ["built-in", "editor"])
async def test_every_route_tells_the_same(bot, github, operator, model, mail, tmp_path, writer):
    await bot.restart(
        channels={"team": mail.channel()}, **mail.settings, **model.settings if writer == "editor" else {}
    )
    github.repository("acme/.github").write(
        ".github/digest.yml", "hub: hub\ndigests: [organization]\n", "settings[bot]"
    )
    hub, api, web = (github.repository(f"acme/{name}") for name in ("hub", "api", "web"))
    for number in range(6):
        api.merge(f"feat: add report {'abcdef'[number]} to exports", "alice", at="2025-09-10")
    web.merge("feat!: drop the old theme", "bob", at="2025-09-11")
    await bot.install()
    await bot.say(hub.post(), "/digest group api#1 api#2 api#3 api#4 api#5\n/digest note We met at the summit")
    await bot.say(hub.post(), "/digest regenerate brief")
    github.repository("acme/.github").write(
        ".github/digest.yml", "hub: hub\ndigests: [organization]\nsend: [team]\n", "settings[bot]"
    )
    await bot.wait(hours=1)

    top = hub.post().body.partition("<details")[0]
    expected = words(render(top).text)
    assert "summit" in expected and "old theme" in expected and ("Work on" in expected) == (writer == "editor")
    assert (await operator("site", "--from-app", "acme", "--out", tmp_path / "site")).code == 0
    printed = await operator("preview", "--from-app", "acme", "--month", "2025-09")
    shown = {
        "message": words(part(mail.messages[0], "plain")),
        "admin page": on_page(await bot.read(preview, "acme", "2025-09", bot.service.settings, bot.now())),
        "preview": words(render(printed.out).text),
        "site": on_page((tmp_path / "site/months/2025-09.html").read_text("utf-8")),
    }
    note, _, told = expected.partition("summit ")
    for route, text in shown.items():
        assert note in text, route
        assert told in re.sub(r"Written by the model .*? links\. ", "", text), route
