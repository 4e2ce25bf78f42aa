"""What each kind of change is called, in the order in which kinds are listed."""

from bot.config.digest_yml import Kind

KIND_HEADINGS: dict[Kind, str] = {
    "feature": "Features",
    "fix": "Fixes",
    "perf": "Performance",
    "refactor": "Refactoring",
    "docs": "Documentation",
    "test": "Tests",
    "ci": "CI",
    "build": "Build",
    "chore": "Maintenance",
    "revert": "Reverts",
}
