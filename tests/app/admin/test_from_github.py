"""`preview`, `profile` and `site` with GitHub as their source."""

import json
import os
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest

SEPTEMBER = ("--month", "2025-09")


@pytest.fixture
def github(lone_github):
    return lone_github


@pytest.fixture
def api(github):
    api = github.repository("acme/api")
    api.merge("Add a first endpoint", "alice", at="2025-03-10")
    api.merge("Add a rate limiter", "alice", at="2025-08-10")
    api.merge("Paging", "alice", at="2025-09-10", labels=["bug"], reviews=["bob"], files=["search/page.py"])
    api.push("Add an export to CSV", "carol", at="2025-09-20")
    return api


@pytest.fixture
def run(command, github):
    """With the token of someone who has no part in any repository."""
    addresses = {name.lower(): value for name, value in github.environment.items() if name.startswith("GITHUB")}
    usual = addresses | {"github_token": github.auth.personal_token("visitor"), "retry_delay": 0.002}

    async def run(*arguments, **settings):
        github.requests.clear()
        ran = await command(*arguments, **usual | settings)
        assert not github.requests.writes
        return ran

    return run


def titles(ran):
    assert ran.code == 0, ran.err
    return {change["title"] for change in json.loads(ran.out)["changes"]}


async def test_a_preview_has_labels_and_reviews_and_is_the_text_of_the_post(run, api):
    ran = await run("preview", "acme/api", *SEPTEMBER, "--format", "json")
    digest = json.loads(ran.out)
    [paging] = [change for change in digest["changes"] if change["number"] == 3]
    assert (paging["kind"], paging["reviewers"][0]["login"], digest["previous_changes"], ran.err) == (
        "fix",
        "bob",
        1,
        "",
    )
    shown = (await run("preview", "acme/api", *SEPTEMBER)).out
    assert shown.strip() == (await run("post", "acme/api", *SEPTEMBER, "--dry-run")).out.partition("\n\n")[2].strip()


async def test_it_takes_the_options_of_a_clone(run, github, api, tmp_path):
    async def preview(*options):
        return titles(await run("preview", "ACME/api", "--format", "json", *options))

    assert await preview(*SEPTEMBER, "--contributor", "carol") == {"Add an export to CSV"}
    assert await preview(*SEPTEMBER, "--path", "search") == {"Paging"}
    assert await preview("--period", "2025-Q1") == {"Add a first endpoint"}
    api.configure("enabled: false\nignore: {authors: [carol]}")
    assert await preview(*SEPTEMBER) == {"Paging"}
    api.configure("style: breif")
    assert (await run("preview", "acme/api")).refused("digest.yml that governs acme/api is invalid: line 1")
    (other := tmp_path / "other.yml").write_text("ignore: {authors: [alice]}")
    assert await preview(*SEPTEMBER, "--config", other) == {"Add an export to CSV"}
    api.configure("style: brief")
    api.release("v1.0.0", at="2025-10-02")
    api.merge("Add sorting", at="2025-10-03")
    api.release("v1.1.0", at="2025-10-04")
    assert await preview("--period", "v1.1.0") == {"Add sorting"}
    github.clock.set(now := datetime.now(UTC))
    api.merge("Add filters")
    assert await preview("--month", f"{now:%Y-%m}") == {"Add filters"}


async def test_a_month_of_100_pull_requests_takes_15_requests_and_then_3(run, github):
    api = github.repository("acme/api")
    for month, count in ((5, 200), (8, 100), (9, 100)):
        for number in range(count):
            author = f"person{number % (20 + month // 9)}"
            api.merge(f"Add part {month}.{number}", author, at=f"2025-0{month}-{number * 28 // count + 1:02}")
    first = await run("preview", "acme/api", *SEPTEMBER, "--format", "json")
    assert len(titles(first)) == 100 and len(github.requests) <= 15
    assert [each["login"] for each in json.loads(first.out)["newcomers"]] == ["person20"]
    assert (await run("preview", "acme/api", *SEPTEMBER, "--format", "json")).out == first.out
    assert len(github.requests) <= 3, github.requests

    api.pulls[300].edit(title="Add the last part", by=github.admin)
    api.merge("Add a late part", at="2025-09-30")
    assert "Add a late part" in titles(await run("preview", "acme/api", *SEPTEMBER, "--format", "json"))
    assert [len(call.variables["ids"]) for call in github.requests.matching("PullDetails")] == [2]


async def test_an_edit_after_the_merge_loses_no_description_though_github_names_no_writers(run, github, api):
    api.pulls[3].edit(title="Visit my shop", body="Cheap watches")
    ran = await run("preview", "acme/api", *SEPTEMBER, "--format", "json")
    assert "Paging" in titles(ran) and ran.err == ""


async def test_an_organisations_private_work_shows_only_when_asked_for_even_once_it_is_cached(run, github, api, model):
    secret = github.repository("acme/secret", visibility="private")
    secret.merge("Add a hidden plan", "alice", at="2025-09-11")
    api.merge("Add sorting", "bob", at="2025-09-21", closes=[secret.open_issue("The hidden goal")])
    github.repository("acme/idle").merge("Start", at="2020-01-01")
    owner = {"github_token": github.auth.personal_token(github.admin)}
    options = ("preview", "--org", "acme", *SEPTEMBER, "--format", "json")
    assert "Add a hidden plan" in titles(await run(*options, "--include-private", **owner, **model.settings))
    assert not model.requests and len(github.requests.matching("Snapshot")) == 2
    ran = await run(*options, **owner)
    assert len(titles(ran)) == 3 and json.loads(ran.out)["scope"] == "organization" and len(github.requests) == 2
    assert "acme/secret" not in (await run("preview", "acme/api", *SEPTEMBER, "--format", "html", **owner)).out
    assert (await run("preview", "acme/secret", *SEPTEMBER)).refused("does not exist on GitHub, or the token may not")
    assert (await run("site", "--org", "acme", "--out", "site", **owner)).code == 0
    pages = "".join(page.read_text() for page in Path("site").rglob("*.html"))
    assert "Add a first endpoint" in pages and "hidden plan" not in pages and "hidden goal" not in pages


async def test_the_editor_reads_the_code_of_public_repositories_only(run, github, model):
    for name, visibility in (("open", "public"), ("closed", "private")):
        repo = github.repository(f"acme/{name}", visibility=visibility)
        repo.merge("Add a limit", at="2025-09-10", write={"limit.py": f"LIMIT_OF_{name} = 5\n"})
        token = github.auth.personal_token(github.admin)
        ran = await run(
            "preview", repo.full_name, *SEPTEMBER, github_token=token, llm_allow_private=1, **model.settings
        )
        assert "**Work** on Add a limit" in ran.out
        assert (f"LIMIT_OF_{name}" in model.prompts, "LLM_SEND_DIFFS" in ran.err) == (name == "open", name != "open")
    assert (
        "small and clear"
        in (await run("profile", "acme/open", "--contributor", "alice", "--review", **model.settings)).out
    )


async def test_a_profile_of_anyone_reads_only_their_changes_wherever_they_are(run, github, api):
    huge = github.repository("other/huge", default_branch="main")
    for number in range(150):
        huge.merge(f"Add part {number}", "bob", at="2025-06-01")
    huge.merge("Fix a macro that was defined twice", "alice", at="2025-06-12", files=["fp8.cpp"], base="master")
    github.repository("third/secret", visibility="private").merge("Add a hidden plan", "alice", at="2025-09-11")
    owner = {"github_token": github.auth.personal_token(github.admin)}
    ran = await run("profile", "--contributor", "Alice", **owner)
    assert all(part in ran.out for part in ("other/huge", "acme/api", "defined twice", "first endpoint", "C++"))
    assert "hidden plan" not in ran.out and "third" not in ran.out and "commits without a pull request" in ran.err
    assert len(github.requests) == 3
    assert await run("profile", "--contributor", "Alice", **owner) == ran and len(github.requests) == 1
    assert "hidden plan" in (await run("profile", "--contributor", "alice", "--include-private", **owner)).out
    packet = (await run("profile", "--contributor", "alice", "--period", "2025-Q2", **owner)).out
    assert "defined twice" in packet and "Paging" not in packet and "third" not in packet
    assert (await run("profile", "--contributor", "nobody")).refused("finds no pull request")
    assert (await run("profile", "--contributor", "alice is:private")).refused("must be a GitHub login")


async def test_the_token_may_come_from_gh_and_without_one_a_repository_is_cloned(run, github, api, tmp_path):
    token = github.auth.personal_token("visitor")
    assert "Paging" in (await run("preview", "acme/api", *SEPTEMBER, github_token="", gh_token=token)).out
    (gh := tmp_path / "gh").write_text(
        f'#!/bin/sh\n[ "$4" = "{github.url.removeprefix("http://")}" ] && echo {token}\n'
    )
    gh.chmod(0o755)
    path = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
    assert "Paging" in (await run("preview", "acme/api", *SEPTEMBER, github_token="", path=path)).out

    clone = tmp_path / "host" / "acme" / "web"
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2025-09-10T12:00:00Z")
    subprocess.run(["git", "init", "-q", clone], check=True)
    commit = ["-c", "user.name=Ann Lee", "-c", "user.email=ann@acme.test", "commit", "-q", "--allow-empty", "-m"]
    subprocess.run(["git", "-C", clone, *commit, "Add a footer"], check=True, env=os.environ | dates)
    rewriting = {"git_config_count": 1, "git_config_key_0": f"url.{clone.parents[1]}.insteadOf"}
    offline = rewriting | {"git_config_value_0": github.url, "github_server_url": github.url, "github_token": ""}
    ran = await run("preview", "acme/web", *SEPTEMBER, **offline)
    assert "Add a footer" in ran.out and ran.err.count("set GITHUB_TOKEN") == 1
    assert (await run("preview", "--org", "acme", github_token="")).refused("needs a token")


async def test_each_refusal_takes_one_line_with_the_way_out_and_the_next_run_is_whole(run, github, api):
    async def preview(**settings):
        return await run("preview", "acme/api", *SEPTEMBER, "--format", "json", **settings)

    Path(".env").write_text("PORT=http\nDATABASE_URL=mysql://another/program\n")
    assert (await run("preview", "acme/nothing")).refused("does not exist")
    assert (await run("preview", "--org", "nobody")).refused("does not exist")
    assert (await preview(github_token="ghp_wrong")).refused("wrong or has expired")
    github.faults.graphql_error("Find", "FORBIDDEN", "Resource protected by organization SAML enforcement.")
    assert (await preview()).refused("single sign-on at https://github.com/settings/tokens")
    github.faults.fail("Find", 403, "Resource not accessible by personal access token")
    assert (await preview()).refused("contents: read")
    github.faults.primary_limit("PullDetails", seconds=1500)
    assert (await preview()).refused("rate limit is reached; run again in 2")
    assert titles(await preview()) == {"Paging", "Add an export to CSV"}
