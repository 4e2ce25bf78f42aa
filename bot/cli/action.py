"""`digestbot action`: the step of action.yml. What a comment says is read from GitHub, and never passes a shell."""

import asyncio
import os
from pathlib import Path

import msgspec

from bot.channels import markers
from bot.cli.post import Posting, posting_settings
from bot.config.digest_yml import Medium
from bot.errors import InputError
from bot.render.markdown_escaping import escape

_COMMENTS: dict[str, Medium] = {"issue_comment": "issue", "discussion_comment": "discussion"}


class _Thread(msgspec.Struct):
    node_id: str
    body: str | None = None


class _Event(msgspec.Struct):
    issue: _Thread | None = None
    discussion: _Thread | None = None


def action() -> None:
    if not (repository := os.environ.get("GITHUB_REPOSITORY")):
        raise InputError("this is the step of a GitHub workflow; elsewhere, use `digestbot post`")
    event = os.environ.get("GITHUB_EVENT_NAME", "")
    settings = posting_settings(github_token=_input("TOKEN"), llm_model=_input("MODEL"), llm_api_key=_input("API_KEY"))
    posting = Posting(if_missing=event == "schedule", hub=True)
    try:
        if event not in _COMMENTS:
            asyncio.run(posting.run(settings, repository, _input("PERIOD")))
        elif (thread := _thread()) and (key := markers.key_of(thread.body or "")):
            asyncio.run(posting.answer(settings, repository, _COMMENTS[event], thread.node_id, key))
        else:
            posting.remark("nothing to do: the comment is not on a digest")
    except InputError as error:
        posting.remarks.append(str(error))
        raise
    finally:
        _append("GITHUB_OUTPUT", f"url={next(iter(posting.urls), '')}\n")
        lines = [*(f"- {url}" for url in posting.urls), *(f"- {escape(text)}" for text in posting.remarks)]
        _append("GITHUB_STEP_SUMMARY", "\n".join(["## Digestbot", "", *lines, "", posting.first_text, ""]))
    posting.exit()


def _input(name: str) -> str | None:
    return os.environ.get(f"INPUT_{name}", "").strip() or None


def _thread() -> _Thread | None:
    event = msgspec.json.decode(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes(), type=_Event)
    return event.issue or event.discussion


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        with open(path, "a", encoding="utf-8") as file:
            file.write(text)
