"""The fake refuses what GitHub refuses. Were it lenient, the tests that use it would prove nothing."""

import aiohttp
import pytest

from tests.fake_github.testing import connected

ISSUES = "/repos/acme/api/issues"


@pytest.fixture
async def api():
    async with connected() as (_, client):
        yield client


@pytest.mark.parametrize(
    ("issued", "expires", "skew", "status"),
    [
        (-60, 540, 0, 200),
        (30, 540, 0, 401),
        (-60, -5, 0, 401),
        (-60, 660, 0, 401),
        (-60, 540, 40, 200),
        (0, 600, 40, 401),
    ],
)
async def test_a_jwt_is_checked_against_githubs_clock(api, issued, expires, skew, status):
    api.github.auth.skew = skew
    assert (await api.rest("GET", "/app", token=api.jwt(issued, expires))).status == status


async def test_each_kind_of_credential_works_only_in_its_place(api):
    assert (await api.rest("GET", "/app")).status == 401
    assert (await api.rest("GET", "/app", token=api.jwt()[:-6] + "AAAAAA")).status == 401
    assert (await api.rest("GET", ISSUES, token=api.jwt())).status == 401


async def test_a_token_ends_with_suspension_and_expiry(api):
    api.repo.installation.suspend()
    assert (await api.rest("GET", ISSUES)).status == 403
    api.repo.installation.unsuspend()
    assert (await api.rest("GET", ISSUES)).status == 200
    api.github.auth.expire_tokens()
    assert (await api.rest("GET", ISSUES)).status == 401


async def test_outside_its_installation_a_token_only_reads_what_is_public(api):
    api.github.repository("globex/open")
    closed = api.github.repository("globex/closed", visibility="internal")
    assert (await api.rest("GET", "/repos/globex/open/issues")).status == 200
    assert (await api.rest("POST", "/repos/globex/open/issues", {"title": "Hello"})).status == 403
    assert (await api.rest("GET", "/repos/globex/closed")).status == 404
    answer = await api.graphql(
        "query($ids: [ID!]!) { nodes(ids: $ids) { id } }", ids=[closed.node_id, api.repo.node_id]
    )
    assert answer["data"]["nodes"] == [None, {"id": api.repo.node_id}]
    assert [error["type"] for error in answer["errors"]] == ["NOT_FOUND"]


async def test_a_workflow_token_acts_as_github_actions_within_its_permissions(api):
    writer, reader = (api.github.auth.workflow_token(api.repo, issues=level) for level in ("write", "read"))
    assert (await api.rest("POST", ISSUES, {"title": "Hi"}, token=writer)).body["user"][
        "login"
    ] == "github-actions[bot]"
    assert (await api.rest("POST", ISSUES, {"title": "Hi"}, token=reader)).status == 403


@pytest.mark.parametrize(
    ("title", "body", "status"), [(256, 65_536, 201), (257, 1, 422), (1, 65_537, 422), (0, 1, 422)]
)
async def test_sizes_are_limited_in_characters(api, title, body, status):
    assert (await api.rest("POST", ISSUES, {"title": "é" * title, "body": "é" * body})).status == status


async def test_posts_and_repositories_that_moved_or_closed(api):
    deleted, moved, locked = (api.repo.open_issue(title) for title in "abc")
    deleted.delete()
    moved.transfer(api.github.repository("acme/web"))
    locked.lock()
    assert [(await api.rest("GET", f"{ISSUES}/{number}")).status for number in (1, 2, 3, 4)] == [410, 301, 200, 404]
    assert (await api.rest("POST", f"{ISSUES}/3/comments", {"body": "Hello"})).status == 403
    api.repo.has_issues = False
    assert (await api.rest("POST", ISSUES, {"title": "Hello"})).status == 410
    api.repo.archive()
    assert (await api.rest("POST", ISSUES, {"title": "Hello"})).status == 403
    api.repo.rename("service")
    assert (await api.rest("GET", (await api.rest("GET", "/repos/acme/api")).headers["Location"])).body[
        "name"
    ] == "service"


async def test_limits_when_enforced(api):
    api.github.limits.enforce(hourly=3, creations=((2, 60),))
    answers = [await api.rest("POST", ISSUES, {"title": "Hello"}) for _ in range(4)]
    assert [answer.status for answer in answers] == [201, 201, 403, 403]
    assert 0 < int(answers[2].headers["retry-after"]) <= 60
    assert answers[3].headers["x-ratelimit-remaining"] == "0"
    queries = [await api.graphql("{ viewer { login } }") for _ in range(4)]
    assert ["errors" in answer for answer in queries] == [False, False, False, True]


@pytest.mark.parametrize(("after", "created"), [(False, 0), (True, 1)])
async def test_a_fault_strikes_before_or_after_the_write(api, after, created):
    api.github.faults.html("POST */issues", after=after)
    assert (await api.rest("POST", ISSUES, {"title": "Hello"})).status == 502
    api.github.faults.disconnect("POST */issues", after=after)
    with pytest.raises(aiohttp.ClientError):
        await api.rest("POST", ISSUES, {"title": "Hello"})
    assert len(api.repo.issues) == 2 * created


async def test_a_fault_counts_only_the_calls_that_match(api):
    api.github.faults.fail("Second", 500, skip=1, times=2)
    for name in ("First", "Second") * 4:
        await api.graphql(f"query {name} {{ viewer {{ login }} }}")
    assert [call.status for call in api.github.requests] == [200, 200, 200, 500, 200, 500, 200, 200]


async def test_enterprise_server_has_its_own_paths():
    async with connected(enterprise=True) as (github, api):
        assert (await api.rest("GET", f"{github.url}/api/v3{ISSUES}")).status == 200
        assert (await api.rest("GET", github.url + ISSUES)).status == 404
        assert github.graphql_url.endswith("/api/graphql")
        assert await api.about_repo("name") == {"name": "api"}
