# The App's manifest. GitHub reads it once, when the set-up page registers the App.
name: Digestbot
description: Monthly digests of merged work, for each repository, contributor and organisation.
url: https://github.com # the set-up page puts the owner's page here
public: false

default_permissions:
  metadata: read # repository names and visibility; who has write access
  contents: read # commits, releases, digest.yml and the changelog
  pull_requests: read # merged work
  issues: write # digests posted as issues, with their label, reactions and replies
  discussions: write # the same, as discussions

default_events:
  - pull_request
  - push
  - release
  - repository
  - issue_comment
  - discussion_comment
  - installation_target # the owner was renamed
