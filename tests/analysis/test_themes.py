from bot.config.digest_yml import Config
from tests.work import change, digest_of, filler, numbered, sections_of

THINGS = ["paging", "sorting", "search", "export"]


def themes_of(changes, **options):
    return {theme.name: len(theme.items) for theme in digest_of(changes, **options).themes}


def test_spellings_of_one_tag_are_one_theme():
    titles = ["[Tile GPU] Add paging", "[TileGpu] Add sorting", "[tile:gpu] Add search", "[Tile GPU] Add export"]
    assert themes_of([*numbered(titles), *filler(6)]) == {"Tile GPU": 4}


def test_area_labels_and_package_folders_are_themes():
    labelled = numbered([f"Add {thing}" for thing in THINGS], labels=("area/billing",))
    filed = [change(n, f"Fix {thing}", f"packages/router/{thing}.ts") for n, thing in enumerate(THINGS[:3], 10)]
    assert themes_of([*labelled, *filed]) == {"billing": 4, "router": 3}


def test_shared_words_kinds_and_the_projects_own_name_are_no_themes():
    assert themes_of(numbered([f"[bugfix][api] Add {thing} to the IP Tools" for thing in THINGS])) == {}


def test_configured_themes_match_tags_terms_paths_and_tickets():
    changes = [
        change(1, "[pay] Add refunds"),
        change(2, "Add an invoice page"),
        change(3, "Add taxes", "src/money/tax.py"),
        change(4, "PAY-12: add receipts"),
        change(5, "feat: add search"),
    ]
    digest = digest_of(changes, config=Config(themes={"Billing": ("pay", "invoice", "src/money/**", "PAY-*")}))
    assert (len(sections_of(digest)["Billing"]), digest.themes[0].source) == (4, "configured")
