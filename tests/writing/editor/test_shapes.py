"""The editor's packets, overviews and roll-ups, through the command line."""

import sys

import pytest

from bot.cli.main import main
from tests.fake_model import claim, faithful, submit, task_of, text_of, tools_in
from tests.rendered import render
from tests.repos import BO, Repo

POST = "# Our audit\n\n" + "Words.\n" * 20 + "".join(f"https://github.com/acme/shop/pull/{n}\n" for n in (2, 5))


@pytest.fixture
def run(model, monkeypatch, capfd):
    def run(*arguments, with_model=True):
        for name, value in model.settings.items() if with_model else ():
            monkeypatch.setenv(name.upper(), str(value))
        monkeypatch.setattr(sys, "argv", ["digestbot", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        out, err = capfd.readouterr()
        assert not stopped.value.code, err
        return render(out.partition("<details")[0]).text

    return run


@pytest.fixture
def author(repo):
    repo.commit("Announce the audit (#6)", {"docs/blog/audit.md": POST}, author=BO, date="2025-10-02")
    return repo.git("log", "-1", "--format=%an", "v1.0.0").strip()


def edits(model):
    return [each for each in model.requests if task_of(each) == "edit"]


def test_a_post_that_cites_work_makes_it_a_project(run, repo, author):
    text = run("profile", repo.source, "--contributor", author, "--period", "2025-H2", with_model=False)
    assert "Main work The work cited in Our audit: 2 changes, September 2025" in text


def test_a_packets_project_gets_its_span_and_its_page(run, repo, author, model):
    model.script.append(
        submit(
            claim("**A shop** with a cart and paging [#1, #2].", "add a cart", section="delivered"),
            claim("**The audit** was answered [#2, #5].", "tidy the session check", section="delivered"),
        )
    )
    text = run("profile", repo.source, "--contributor", author, "--period", "2025-H2")
    assert '"docs/blog/audit.md" of acme/shop cites:' in model.prompts
    assert "Our audit" not in model.prompts
    assert "Main work A shop with a cart and paging (#1, #2). August – September 2025. The audit" in text
    assert "(#2, #5). September 2025. See “Our audit”." in text


def test_an_overview_costs_one_draft_from_the_findings_of_its_months(run, repo, model):
    def answer(request):
        if "self-review" not in text_of(request):
            return faithful(request)
        return submit(claim("**A shop** was built [#1, #2].", "add cursor paging", section="delivered"))

    model.answer = answer
    text = run("profile", repo.source, "--contributor", repo.git("log", "-1", "--format=%an").strip())
    [overview] = [each for each in edits(model) if "self-review" in text_of(each)]
    assert tools_in(overview) == ["submit"]
    assert "The index" not in text_of(overview)
    assert text.partition("Main work")[0].count(" landed ") == 1
    assert "Main work A shop was built (#1, #2). August – September 2025." in text


def test_declared_initiatives_lead_and_code_sizes_those_that_the_editor_found(run, repo, model, tmp_path):
    web = Repo(tmp_path / "web", origin="https://github.com/acme/web.git")
    web.commit("Try paging on the list (#1)", date="2025-08-20")
    web.commit("Use paging in search (#2)", author=BO, date="2025-09-05")
    web.commit("Add paging buttons (#3)", author=BO, date="2025-09-06")
    (tmp_path / "digest.yml").write_text("themes:\n  Pricing: [prices]\n")
    draft = submit(
        claim("**Paging** reached lists [shop#2, web#2].", "cursor paging", section="initiatives", search="paging"),
        claim("**web** got buttons [web#3].", "paging buttons", section="initiatives"),
        lead=[claim("Lists became usable.", "cursor paging")],
    )
    model.answer = lambda request: draft if task_of(request) == "edit" else faithful(request)
    text = run("preview", repo.source, web.source, "--month", "2025-09", "--config", tmp_path / "digest.yml")
    assert text.startswith("Lists became usable. May need action: breaking changes in shop")
    assert "Initiatives Pricing: 1 change (0 in August) in shop" in text
    assert "About 3 changes (1 in August) in shop and web, by" in text
    assert "got buttons" not in text


def test_narrow_initiatives_go_back_and_the_line_on_action_says_what_breaks(run, repo, model, tmp_path):
    web = Repo(tmp_path / "web", origin="https://github.com/acme/web.git")
    for number in range(1, 25):
        web.commit(f"Search: filter by field {number} (#{number})", date="2025-09-05")
    paging = claim("**Paging** reached lists [shop#2].", "cursor paging", section="initiatives", search="paging")
    search = claim("**Search** got filters [web#1].", "filter by field", section="initiatives", search="search, paging")
    flag = claim("**The old flag is gone** [shop#3].", "flag", section="upgrade")
    drafts = [submit(paging, flag), submit(paging, search, flag)]
    model.answer = lambda request: drafts.pop(0) if task_of(request) == "edit" else faithful(request)
    text = run("preview", repo.source, web.source, "--month", "2025-09")
    assert "changes are in no initiative" in model.prompts and "search 24" in model.prompts
    assert "May need action: The old flag is gone (shop#3)." in text
    assert "At least 1 change in shop" in text and "About 24 changes (0 in August) in web" in text
