# Save as .github/workflows/digest.yml. OWNER/digestbot is wherever you keep Digestbot; pin a commit of it.
name: Digest

on:
  schedule:
    # Daily, because GitHub drops some scheduled runs. Once last month's digest is posted, a run changes nothing.
    - cron: "17 13 * * *" # on the 1st, 13:17 UTC is past the month's end in every time zone
  issue_comment: { types: [created, edited] }
  discussion_comment: { types: [created, edited] }
  workflow_dispatch:
    inputs:
      period:
        description: Such as 2025-09 or v1.2.0. Last month if empty.

permissions: { contents: read, pull-requests: read, issues: write, discussions: write }

jobs:
  digest:
    # Other comments need no runner.
    if: ${{ !github.event.comment || contains(github.event.issue.body || github.event.discussion.body, '<!-- digestbot:') }}
    # Two runs at once could each find no post, and each create one.
    concurrency: digest-${{ github.event.issue.number || github.event.discussion.number }}
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: OWNER/digestbot@main
        with:
          period: ${{ inputs.period }}
          model: ${{ vars.DIGEST_MODEL }} # such as anthropic:NAME; without it, the built-in writer
          api-key: ${{ secrets.DIGEST_API_KEY }}
