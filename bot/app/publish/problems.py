"""Why a repository cannot take a digest or a draft, in words that name the fix."""

from collections.abc import Collection

from bot.app.installation_config import InstallationConfig
from bot.config.digest_yml import Medium
from bot.render.markdown_escaping import code
from bot.store.repositories import Repo


def can_hold_posts(repo: Repo) -> bool:
    return not repo.archived and (repo.has_issues or repo.has_discussions)


def turned_off(place: Repo, medium: Medium, other: Medium, *, is_hub: bool) -> str:
    """A hub's own digest.yml has no say in how the organisation's digests are posted."""
    setting = (
        f"`post_as: {other}` in the `digest.yml` of {code(place.name.partition('/')[0] + '/.github')}"
        if is_hub
        else f"`post_as: {other}` or `enabled: false` in `.github/digest.yml`"
    )
    return (
        f"{medium.capitalize()}s are off in {code(place.name)}, so digests cannot be posted there. Turn them on under "
        f"Settings → General → Features, or set {setting}."
    )


def no_category(place: Repo, category: str, existing: Collection[str]) -> str:
    choice = f", or set `category` in `digest.yml` to one that exists: {', '.join(map(code, existing))}"
    return (
        f"{code(place.name)} has no discussion category {code(category)}, so digests cannot be posted there. "
        f"Create it{choice if existing else ''}."
    )


def drafts_problem(installed: InstallationConfig) -> str | None:
    if not installed.drafts:
        return _missing("drafts", installed.defaults.drafts or "")
    if installed.drafts.visibility != "private":
        return "The `drafts` repository is not private. Make it private, or name another in `digest.yml`."
    if not can_hold_posts(installed.drafts):
        return "The `drafts` repository is archived or has issues off. Change that, or name another in `digest.yml`."
    return None


def hub_problem(installed: InstallationConfig) -> str | None:
    return _missing("hub", installed.defaults.hub) if installed.defaults.hub and not installed.hub else None


PRIVATE_DRAFTS = (
    "Digests of private repositories are waiting, because their drafts would show private work in another repository. "
    "Add `include_private: true` to the organisation's `digest.yml`, or remove `drafts`."
)


def _missing(key: str, name: str) -> str:
    return (
        f"The organisation's `digest.yml` has {code(f'{key}: {name}')}, but the app is not installed on a repository "
        "of that name. Add the repository to the installation, or correct the name."
    )
