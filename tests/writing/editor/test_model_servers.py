"""What is sent to a model's server, and what happens when it fails."""

import json
import os
import subprocess
import sys

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from bot.config.settings import ModelSettings
from bot.writing.editor.editor import check_connection
from bot.writing.editor.failures import ModelError
from tests.fake_model import Completion, FakeModel, Http, faithful, tools_in
from tests.processes import ROOT

PROVIDERS = ("OPENAI_", "ANTHROPIC_", "GOOGLE_", "GEMINI_", "AZURE_")
AT_ONCE = {"Retry-After-Ms": "1"}
ANSWER = '{"keys": ["#1"]}'


async def check(**settings):
    await check_connection(ModelSettings(_env_file=None, **settings))


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Http(429, headers=AT_ONCE), "rate limit"),
        (Http(529, headers=AT_ONCE), "overloaded"),
        (Http(401, "Bad key sk-secret"), "LLM_API_KEY"),
        (Http(404), "/v1"),
        (Http(400, "cannot read: cursor paging"), "refused the request"),
        (Http(200, "<html>"), "no chat API"),
        (Completion(ANSWER, delay=5), "LLM_TIMEOUT"),
        (Completion(refusal="No."), "passed the checks"),
        (Completion("{", "length"), "passed the checks"),
        ("I cannot discuss cursor paging.", "passed the checks"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_failure_ends_in_the_built_in_text_and_quotes_nothing(preview, model, answer, cause):
    model.answer = answer
    ran = preview(llm_api_key="sk-secret", llm_timeout=0.3 if cause == "LLM_TIMEOUT" else 30)
    assert "built-in writer" in ran.out and cause in ran.err
    assert "sk-secret" not in ran.err and "paging" not in ran.err


@pytest.mark.parametrize("status", [429, 503, 529])
def test_ordinary_load_is_waited_out(preview, model, status):
    model.script += [Http(status, headers=AT_ONCE)] * 2
    assert "Written by the model" in preview().out


def test_a_request_reserves_only_what_an_answer_needs_and_no_enum_is_empty(preview, model):
    preview()
    assert all(request["max_completion_tokens"] <= 12_000 for request in model.requests)
    assert '""' not in json.dumps(model.requests[0]["tools"]).replace('"default": ""', "")


def test_a_small_context_is_found_by_trying(preview, model):
    too_long = Http(400, '{"error": {"code": "context_length_exceeded", "message": "maximum context length is 8192"}}')
    model.answer = lambda request: too_long if tools_in(request) else faithful(request)
    assert "Written by the model" in preview().out


def test_the_cap_holds_between_runs(preview, model):
    preview(llm_monthly_tokens=300)
    model.requests.clear()
    assert "LLM_MONTHLY_TOKENS" in preview("--style", "brief", llm_monthly_tokens=300).err
    assert model.requests == []


async def test_a_redirect_is_not_followed(model):
    with FakeModel() as elsewhere:
        model.answer = Http(307, headers={"Location": f"{elsewhere.url}/chat/completions"})
        with pytest.raises(ModelError):
            await check(**model.settings)
        assert elsewhere.requests == []


async def test_openai_s_own_variables_reach_no_other_server(model, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "sk-theirs")
    await check(**model.settings)
    assert "sk-theirs" not in str(model.headers)


async def test_the_proxy_is_used_unless_the_host_is_exempt(model, monkeypatch):
    seen = []

    async def answer(request):
        seen.append(request.headers["Proxy-Authorization"])
        return web.Response(text=model.respond(await request.json()).body, content_type="application/json")

    async with RawTestServer(answer, host="127.0.0.1") as proxy:
        monkeypatch.setenv("http_proxy", f"user:secret@127.0.0.1:{proxy.port}")
        monkeypatch.setenv("no_proxy", "example.test")
        await check(**model.settings)
        monkeypatch.setenv("no_proxy", "example.test,127.0.0.1")
        await check(**model.settings)
    assert (seen, len(model.requests)) == (["Basic dXNlcjpzZWNyZXQ="], 1)


GOOGLES_BAD_KEY = {
    "code": 400,
    "status": "INVALID_ARGUMENT",
    "message": "API key not valid. Please pass a valid API key.",
}
GOOGLES_BAD_KEY["details"] = [{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "API_KEY_INVALID"}]


@pytest.mark.parametrize(
    ("name", "address", "usual_key", "header"),
    [
        ("openai:some-model", "OPENAI_BASE_URL", "OPENAI_API_KEY", "Authorization"),
        ("anthropic:some-model", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "Authorization"),
        ("google:some-model", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_API_KEY", "X-Goog-Api-Key"),
        ("azure:some-model", "AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_API_KEY", "Authorization"),
    ],
)
async def test_a_provider_gets_our_key_or_its_usual_one(monkeypatch, name, address, usual_key, header):
    keys = []
    for variable in [each for each in os.environ if each.startswith(PROVIDERS)]:
        monkeypatch.delenv(variable)

    async def refuse(request):
        keys.append(request.headers[header].removeprefix("Bearer "))
        is_google = name.startswith("google")
        return web.json_response({"error": GOOGLES_BAD_KEY if is_google else {}}, status=400 if is_google else 401)

    async with RawTestServer(refuse, host="127.0.0.1") as server:
        monkeypatch.setenv(address, str(server.make_url("/openai/v1/" if name.startswith("azure") else "")))
        monkeypatch.setenv(usual_key, "usual")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for ours in ("ours", None):
            with pytest.raises(ModelError, match="refused the key"):
                await check(llm_model=name, llm_api_key=ours)
    assert keys == ["ours", "usual"]


async def test_an_unknown_provider_is_named():
    with pytest.raises(ModelError, match="no installed provider"):
        await check(llm_model="llama3:8b")


def test_a_key_alone_turns_no_model_on_and_the_library_is_not_loaded(repo, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-theirs")
    command = [sys.executable, "-X", "importtime", "-m", "bot", "preview", repo.source, "--month", "2025-09"]
    ran = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, check=True)
    assert "built-in writer" in ran.stdout and "pydantic_ai" not in ran.stderr
