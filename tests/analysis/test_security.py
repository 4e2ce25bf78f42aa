import json
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from bot.analysis.build_digest import build_digest
from bot.config.digest_yml import Config, Ignore
from bot.domain.change import History, Release, Repository
from bot.domain.scope import Scope
from bot.render.json_formats import digest_json
from bot.text.changelogs import added_entries
from bot.writing.builtin.outline import write
from bot.writing.builtin.overview import write_overview
from tests.work import (
    MONTH,
    ONE,
    TIDY,
    TWO,
    above_the_fold,
    body_of,
    build_profile,
    change,
    digest_of,
    filler,
    history,
    ids,
    lead_of,
    sections_of,
)

FIXED = Release("acme/api", "v2.4.1", datetime(2025, 9, 20, tzinfo=UTC))
OUT = {"released_in": ("v2.4.1",)}
GHSA = "GHSA-2c3f-4g5h-6jmp"
EXPLOIT = "An attacker could log in as any user with an empty token."


def security_of(changes, *releases, **options):
    digest = digest_of([*changes, *filler(5, kind="feat")], known={"releases": releases or [FIXED]}, **options)
    return sections_of(digest).get("Security", [])


def noting(*notes, release=FIXED):
    return replace(release, notes=notes)


@pytest.mark.parametrize(
    "fix",
    [
        change(1, "Stop reading metrics as a superuser", advisory_merge=True, **OUT),
        change(1, "Stop reading metrics as a superuser", labels=("security",), **OUT),
        change(1, "Stop reading metrics as a superuser", body="Fixes CVE-2025-00000.", **OUT),
        change(1, "fix(security): check gift codes on the server", **OUT),
        change(1, "security: check gift codes on the server", **OUT),
        change(1, "Fix path traversal in the upload handler", **OUT),
    ],
)
def test_what_is_a_security_fix(fix):
    assert len(security_of([fix])) == 1


@pytest.mark.parametrize(
    "harmless",
    [
        change(1, "Add a security policy", "SECURITY.md", labels=("security",)),
        change(1, "Run CodeQL on every push", ".github/workflows/codeql.yml", labels=("security",)),
        change(1, "Ignore CVE-2025-00000 in the audit", "deny.toml"),
        change(1, "Prevent shell injection in the line counter", "scripts/count-lines"),
        change(1, "feat(security): add groups to the node pool"),
        change(1, "security: faster loading of keys", "security/keys.py", body="Checks each key only once."),
        change(1, "fix: read metrics as the monitor", body=EXPLOIT),
        change(1, "fix: move to the maintained fork", body="The old one has CVE-2025-00000."),
        change(1, "Tidy the parser", body="This does not fix CVE-2025-00000."),
        change(1, "Bump zlib from 1.3.0 to 1.3.1", "requirements.txt", by=TIDY),
    ],
)
def test_what_is_not(harmless):
    assert security_of([replace(harmless, **OUT)]) == []


def test_a_released_fix_is_named_with_its_release_and_never_with_its_exploit():
    fix = change(1, "fix: check sessions", body=f"Fixes CVE-2025-00000. {EXPLOIT}", **OUT)
    digest = digest_of([fix], known={"releases": [FIXED]})
    assert "Upgrade to v2.4.1 for the fix of CVE-2025-00000." in lead_of(digest)
    assert sections_of(digest)["Security"] == ["CVE-2025-00000: Check sessions, in v2.4.1."]
    assert "empty token" not in body_of(digest)


UNRELEASED_FIXES = [
    change(1, "Fix session check", body=f"Fixes {GHSA}. {EXPLOIT}"),
    change(1, f"Fix session check ({GHSA})", body=EXPLOIT),
    change(1, "Fix session check", body=f"Embargoed until October. Previously, {EXPLOIT}"),
    change(1, "Fix session check", body=EXPLOIT, labels=("security",)),
    change(1, "Fix session check", changelog_lines=(f"[Security] Refuse an empty token ({GHSA})",)),
]


@pytest.mark.parametrize("fix", UNRELEASED_FIXES)
@pytest.mark.parametrize("released_in", [(), None, ("v3.0.0-rc.1",)])
@pytest.mark.parametrize("person", [None, ONE, TWO])
def test_a_fix_that_no_release_has_stays_in_the_fold_under_its_plain_title(fix, released_in, person):
    fix = replace(fix, released_in=released_in, reviewers=(TWO,))
    beta = Release("acme/api", "v3.0.0-rc.1", FIXED.published_at, prerelease=True)
    known = {"releases": [FIXED, beta], "changelog": {MONTH: fix.changelog_lines}}
    digest = digest_of([fix], person=person, known=known)
    entry = digest.by_id[fix.id]
    assert entry.undisclosed and "session" not in above_the_fold(digest) and "Fix session check" in body_of(digest)
    profile = build_profile(person or ONE, [history([fix], **known)], Config())
    told = [body_of(digest), json.dumps(digest_json(digest, write(digest))), write_overview(profile)]
    assert not any(secret in repr([*told, entry, digest.changelog]) for secret in ("GHSA", "empty token"))


def test_an_advisory_that_is_published_or_a_writers_command_discloses_it():
    fix = replace(UNRELEASED_FIXES[0], released_in=())
    told = [f"{GHSA}: Fix session check, not released yet."]
    assert security_of([fix], kinds={fix.id: "security"}) == told
    known = {"releases": [FIXED], "published_advisories": frozenset({GHSA})}
    assert sections_of(digest_of([fix], known=known))["Security"] == told


def test_a_private_repositorys_own_digest_tells_it_and_a_roll_up_does_not():
    private = [History(Repository("acme/api", private=True), [replace(UNRELEASED_FIXES[0], released_in=())])]
    scopes = Scope("repository", "acme/api"), Scope("organization", "acme")
    assert [len(build_digest(scope, MONTH, private, Config()).security) for scope in scopes] == [1, 0]


def test_a_project_without_releases_lists_it_by_title_unless_it_is_embargoed():
    digest = digest_of(UNRELEASED_FIXES[:1])
    assert sections_of(digest) == {"Security": ["Fix session check."]}
    assert "GHSA" not in body_of(digest) and "pgrade" not in body_of(digest)
    assert sections_of(digest_of([change(1, "Fix session check", body=f"Fixes {GHSA}. Embargoed.")])) == {}


def test_an_unreleased_line_about_no_known_change_is_not_told():
    known = {"releases": [FIXED], "changelog": {MONTH: ("[Security] Refuse an empty token",)}}
    assert "token" not in body_of(digest_of(filler(2), known=known))


@pytest.mark.parametrize("line", ["Refuse an empty token (#1)", "Fix the yak check's empty token", "Written token"])
@pytest.mark.parametrize(
    "options",
    [
        {"config": Config(ignore=Ignore(labels=("skip",)))},
        {"config": Config(ignore=Ignore(authors=("dev2",)))},
        {"config": Config(ignore=Ignore(paths=("yak/",)))},
        {"hidden": ids(1)},
    ],
)
def test_what_is_left_out_does_not_return_through_its_line(line, options):
    own = ("[Security] Written token",)
    fix = change(1, "Fix yak check", "yak/a.py", by=TWO, labels=("skip",), changelog_lines=own, **OUT)
    release = noting(f"[Security] {line}", "[Security] Escape names")
    assert security_of([fix], release, **options) == ["Escape names, in v2.4.1."]


def test_an_advisory_is_told_once_on_its_fix_under_the_release_that_has_it():
    later = Release("acme/api", "v2.4.2", datetime(2025, 9, 28, tzinfo=UTC))
    line = f"[Security] Resolve {GHSA}"
    changes = [
        change(1, f"Fix/{GHSA}", "src/session.py", **OUT),
        change(2, "Note the advisory", "CHANGELOG.md", changelog_lines=(line,), released_in=("v2.4.2",)),
        change(3, f"Tidy up after {GHSA}", released_in=("v2.4.2",)),
    ]
    digest = digest_of(changes, known={"releases": [noting(line), later]})
    assert [(notice.entries[0].id, notice.releases) for notice in digest.security] == [("acme/api#1", (FIXED,))]
    assert sections_of(digest)["Security"] == [f"{GHSA}: Fix in session.py, in v2.4.1."]
    assert "Upgrade to v2.4.2 for" in lead_of(digest)


@pytest.mark.parametrize(("day", "is_told"), [(-20, True), (-200, False)])
def test_a_release_does_not_announce_a_fix_from_long_ago(day, is_told):
    assert bool(security_of([change(1, "Fix CVE-2025-00000 in uploads", day=day, **OUT)])) == is_told


def test_dependency_updates_take_one_line_and_never_the_lead():
    updates = [change(n, f"Bump lib{n} to 1.{n}.0 for CVE-2025-1000{n}", "go.mod", **OUT) for n in range(1, 7)]
    assert security_of(updates) == ["Dependency updates bring security fixes, in v2.4.1."]
    assert "Upgrade" not in lead_of(digest_of(updates, known={"releases": [FIXED]}))


def test_a_releases_own_notes_tell_what_a_quiet_title_fixed():
    release = noting("[Security] **Header smuggling in the proxy**: other tenants' routes were open. (#1)")
    assert security_of([change(1, "Tighten parsing", **OUT)], release) == [
        "Header smuggling in the proxy: other tenants' routes were open, in v2.4.1."
    ]


def test_what_completes_an_earlier_fix_does_not_take_its_advisory():
    fix = change(1, "Check sessions too", body="This addresses an incomplete fix for CVE-2025-00000.", **OUT)
    assert security_of([fix]) == ["Check sessions too, in v2.4.1."]


def test_a_line_that_says_nothing_is_no_note():
    assert security_of([], noting("[Security] Nothing.")) == []


def test_a_title_that_only_names_the_fault_is_told_as_fixed():
    fix = change(1, "security: any file can be downloaded", body="Restricts downloads to one folder.", **OUT)
    assert security_of([fix]) == ["Fixed: any file can be downloaded, in v2.4.1."]


def test_a_correction_takes_a_change_out_of_security():
    fix = change(1, "Tighten parsing", advisory_merge=True, **OUT)
    assert security_of([fix], kinds={fix.id: "fix"}) == security_of([fix], hidden=ids(1)) == []


@pytest.mark.parametrize(
    ("section", "told"),
    [
        (
            "This release fixes two vulnerabilities.\n\n- Escape names",
            ["This release fixes two vulnerabilities, in v2.4.1."],
        ),
        ("- Fixed a crash on builds with the :cve:`2025-1000` patch", []),
        (f"- Joins do not ignore devices ({GHSA})", [f"{GHSA}: Joins do not ignore devices, in v2.4.1."]),
        ("- We are not affected by CVE-2025-1000", []),
        ("### Security\n- zlib\n  - [CVE-2025-1000](https://example.com)", ["CVE-2025-1000: Fixed, in v2.4.1."]),
        ("This release has no security fixes.\n\n- Escape names", []),
        ("- Names are now escaped. :ghsa:`2c3f-4g5h-6jmp`", [f"{GHSA}: Names are now escaped, in v2.4.1."]),
    ],
)
def test_other_ways_in_which_notes_declare_a_fix(section, told):
    assert security_of([], noting(*added_entries("", f"## 2.4.1\n\n{section}\n"))) == told


def test_a_fault_that_is_described_and_not_named_is_not_quoted():
    body = "Previously, non-admin users could read the shares of other users, because no owner was checked."
    assert sections_of(digest_of([change(1, "Filter shares by owner", body=body)]))["Highlights"] == [
        "Filter shares by owner."
    ]


def test_the_advice_does_not_claim_a_fix_that_came_out_later():
    later = Release("acme/api", "v2.4.2", datetime(2025, 10, 9, tzinfo=UTC))
    fixes = [change(1, "security: escape names", released_in=("v2.4.2",)), change(2, "security: check codes", **OUT)]
    digest = digest_of(fixes, known={"releases": [FIXED, later]})
    assert "Upgrade to v2.4.1 for the security fix below." in lead_of(digest)
    assert sections_of(digest)["Security"] == ["Check codes, in v2.4.1.", "Escape names, released later in v2.4.2."]


def test_a_copy_of_a_fix_that_names_no_advisory_is_not_told_again():
    release = noting(f"[Security] Escape names in charts. {GHSA}", "[Security] Escape names (#2)")
    assert security_of([change(2, "Escape names", **OUT)], release) == [f"{GHSA}: Escape names in charts, in v2.4.1."]
