from bot.config.digest_yml import Config
from bot.domain.corrections import Corrections
from bot.writing.builtin.overview import write_overview
from bot.writing.narrative import Cite, Narrative, Section
from bot.writing.spans import sentence
from tests.team import API, AUTHOR, HISTORIES, REVIEWER, WEB, history, landed
from tests.work import build_profile

THEMED = Config(themes={"Billing": ("billing/**",), "Search": ("search/**",)})


def overview(histories, person=AUTHOR, months=(), **options):
    told = write_overview(build_profile(person, histories, THEMED, **options), months)
    return " ".join(each.text for each in (*told.lead, *(line for part in told.sections for line in part.sentences)))


def year(*folders):
    """Three unrelated features a month, in that month's folder."""
    titles = ("add paging", "support webhooks", "introduce quotas")
    return [
        landed(10 * month + at, f"feat: {title}", AUTHOR, f"{month:02}-{1 + 9 * at:02}", f"{folder}/f{month}{at}.py")
        for month, folder in enumerate(folders, 1)
        for at, title in enumerate(titles)
    ]


def test_one_change_is_told_in_the_lead():
    assert overview([history(WEB[1:], "acme/web")]) == (
        "In July, Main Author landed one change in acme/web: “Add a dark theme”."
    )


def test_a_commit_that_two_repositories_share_is_placed_in_one():
    assert "one change in acme/api:" in overview([history(API[:1]), history(WEB[:1], "acme/web")])


def test_a_reviewer_is_told_with_where_and_when():
    assert overview(HISTORIES, REVIEWER) == "Élite Reviewer reviewed 1 change in acme/api in June 2025."


def test_a_project_runs_across_months():
    said = overview([history(year("billing", "search", "billing"))])
    assert "landed 9 changes in acme/api between January and March 2025." in said
    assert "Billing: 6 changes, January – March 2025, including" in said


def test_what_the_editor_wrote_of_the_months_takes_the_place_of_titles():
    finding = sentence("A parser now streams", Cite(("acme/api#1",)), ".")
    month = Narrative((), (Section("delivered", "Delivered", (finding,)),), model="some-model")
    said = overview([history(API)], months=[month])
    assert "A parser now streams." in said
    assert "streaming parser" not in said


def test_reverted_and_hidden_work_is_no_project():
    assert "streaming parser" in overview(HISTORIES)
    said = overview([history(API)], corrections=Corrections(hidden=frozenset({"acme/api#1"})))
    assert "landed 5 changes" in said
    assert "streaming" not in said
    assert "lazy" not in said
