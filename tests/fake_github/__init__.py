"""The one fake GitHub: a real HTTP server on loopback, written from GitHub's documentation and schemas.

    clock = Clock("2025-10-01T10:00")             # dates content; tokens and rate limits run on real time
    async with FakeGitHub(clock=clock) as github:  # or plain `with`, which serves from a thread
        start_the_app(github.environment)          # APP_ID, PRIVATE_KEY, WEBHOOK_SECRET, GITHUB_*_URL
        github.webhooks.url = "http://127.0.0.1:PORT/webhook"    # without it, no webhooks
        api = github.repository("acme/api", collaborators={"alice": "write"})
        api.merge("Add paging", "alice", at="2025-09-10")
        installation = github.install("acme")
        await github.webhooks.flush()              # under plain `with`: github.webhooks.wait()
        ...
        command = api.post("September 2025").comment("/digest regenerate", "alice")

Acts are synchronous, take effect at once, and queue the webhooks that GitHub would send. A person is an Account or a
login (created on first use; "tidy[bot]" is a bot); left out, it is `github.admin`, who administers everything, or
"alice" for work. A time is a datetime or an ISO string, by default the clock's.

FakeGitHub(clock=, enterprise=True (serves /api/v3 and /api/graphql), web_url="https://github.com", keep_answers=True)
    .user(login, name, emails=)  .organization(login)  .copilot()  .bot  .app  .posts (the app's, everywhere)
    .repository("acme/api", visibility="public"|"private"|"internal", issues=, discussions=, categories=,
                collaborators={login: role}, default_branch=, created_at=)
    .install(owner, [repo, ...] or None for all) -> .add(repo) .remove(repo) .suspend() .unsuspend() .uninstall()
Account   .rename(login)  .delete()  .id  .email
Repository
    .merge(title, author (None: deleted account), at=, body=, method="squash"|"merge"|"rebase"|"push", base=,
           files=["a.py", ("b.py", added, deleted)], write={path: text}, labels=, assignees=, coauthors=, number=,
           reviews=["bob", ("eve", "COMMENTED"), None], closes=["A new issue's title", issue],
           merged_by=, commits=3 or ["message", ("message", author)]) -> .number .sha .edit(title=, body=, labels=, by=)
    .push(message, author or "Name <address>", at=, files=, write=, coauthors=, branch=)  .reject(title)
    .write(path, text)  .configure(digest_yml)  .force_push(drop=[...])  .mirror(other)  .release(tag, at=)
    .merge_branch(branch, by, at=, message=)  .tag(name, at=)  .load(clone_path, since=, until=, branches=)
    .rename(name)  .transfer(owner)  .set_visibility(v)  .archive()  .delete()  .grant(login, role)
    .publish_advisory(ghsa_id, cve_id)
    .has_issues, .has_discussions (assignable)  .add_category(name)  .open_issue(title)  .open_discussion(title)
    .posts  .issues  .discussions  .post(part_of_title) (asserts that there is exactly one)
Post      .title .body .versions .closed .label_names .category .url .comments .replies (the app's comments)
          .comment(body, author, reply_to=)  .edit(body)  .close()  .reopen()  .lock()  .delete()  .transfer(repo)
Comment   .body .reactions (["eyes"]) .parent  .edit(body)  .delete()

github.webhooks   .enabled = False  .drop(event, times)  .duplicate(event)  .hold() then .release(reverse= or seed=)
                  .chaos(seed)  .calm()  .send(event, payload)  .pending  .deliveries (.name .guid .status_code)
github.requests   every call (.name .status .body .fault .at);  .matching(pattern)  .writes  .points  .clear()
github.faults     .fail(pattern, 502)  .html  .timeout  .disconnect  .graphql_error  .primary_limit  .secondary_limit
                  .too_quickly  .delay(pattern, seconds)  .expire_tokens  .run(pattern, act)  .random(seed, rate)
                  .clear(). Options: times=1 (None: always), skip=0, after=False (True: the write takes effect first).
                  A pattern is a glob: "POST */issues", "GET *page=2*", "PullDetails", "createDiscussion".
github.limits     .enforce(hourly=5000, creations=((80, 60), (500, 3600))); otherwise they are out of reach
github.auth       .skew (seconds that the app's clock is ahead)  .token_lifetime  .expire_tokens()
                  .workflow_token(repo) (a GITHUB_TOKEN)  .personal_token(who)  .mint(installation)

Set-up pages: POST /settings/apps/new or /organizations/ORG/settings/apps/new shows a "Create GitHub App for ..."
button, and /apps/SLUG/installations/new an "Install on OWNER" button for each repository owner. `github.manifests`
keeps (owner, manifest); `github.generates_secret = False` makes the conversion's webhook secret null.
"""

from tests.fake_github.github import FakeGitHub
from tests.fake_github.times import Clock

__all__ = ["Clock", "FakeGitHub"]
