"""A proxy, and a certificate that is not trusted."""

import ssl
import subprocess

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from bot.config.settings import load_settings
from bot.github.auth import PlainToken
from bot.github.client import open_session
from bot.github.errors import Unavailable
from bot.web.registration import redeem


def answering(name, seen):
    async def handle(request):
        seen.append(request.headers)
        return web.json_response({"from": name}, status=407 if request.method == "CONNECT" else 200)

    return RawTestServer(handle, host="127.0.0.1")


def settings_for(url):
    return load_settings(_env_file=None, github_api_url=url, retry_delay=0.001)


async def ask(url):
    async with open_session() as session:
        return await PlainToken(session, settings_for(url), "ours").client(0).getitem("/app")


async def test_the_proxy_is_used_unless_the_host_is_exempt_and_netrc_is_left_alone(monkeypatch, tmp_path):
    (netrc := tmp_path / "netrc").write_text("default login someone password theirs\n")
    monkeypatch.setenv("NETRC", str(netrc))
    async with answering("github", []) as github, answering("proxy", seen := []) as proxy:
        monkeypatch.setenv("HTTP_PROXY", f"user:secret@127.0.0.1:{proxy.port}")
        assert await ask(f"http://127.0.0.1:{github.port}") == {"from": "proxy"}
        assert seen[0]["Authorization"] == "token ours"
        assert seen[0]["Proxy-Authorization"] == "Basic dXNlcjpzZWNyZXQ="
        monkeypatch.setenv("NO_PROXY", "example.test,127.0.0.1")
        assert await ask(f"http://127.0.0.1:{github.port}") == {"from": "github"}


async def test_a_proxy_that_refuses_is_named_without_its_password(monkeypatch):
    async with answering("proxy", []) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", f"http://user:secret@127.0.0.1:{proxy.port}")
        with pytest.raises(Unavailable, match="the proxy answered 407") as caught:
            await redeem(settings_for(f"https://127.0.0.1:{proxy.port}"), "code")
    assert "secret" not in str(caught.value)


async def test_an_untrusted_certificate_is_named_with_its_remedy(tmp_path):
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout key -out certificate"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(tmp_path / "certificate", tmp_path / "key")
    github = answering("github", [])
    await github.start_server(ssl=context)
    url = f"https://127.0.0.1:{github.port}"
    try:
        for request in (ask(url), redeem(settings_for(url), "code")):
            with pytest.raises(Unavailable, match=r"certificate of 127.0.0.1 is not trusted.*SSL_CERT_FILE"):
                await request
    finally:
        await github.close()
