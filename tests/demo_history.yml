# An invented job queue, with placeholders for people. `day` counts from the first of the digest's month.
# Other keys are arguments of Repository.merge; `push` marks a commit without a pull request, `release` a release.
- {day: -70, author: demo-user-1, title: Start the project, push: true, files: [[README.md, 60, 0, added], [relay/queue.py, 310, 0, added]],
   write: {CHANGELOG.md: "# Changelog\n"}}
- {day: -26, author: demo-user-1, title: Add a PostgreSQL backend, reviews: [demo-user-2], files: [[relay/backends/postgres.py, 280, 0, added]]}
- {day: -19, author: demo-user-2, title: Add a worker command, reviews: [demo-user-1], files: [[relay/cli.py, 120, 0, added], [relay/worker.py, 190, 0, added]]}
- {day: -12, author: demo-user-3, title: Show queue lengths in a dashboard, reviews: [demo-user-1], files: [[web/src/Queues.tsx, 210, 0, added]]}
- {day: -5, author: demo-user-2, title: Fix the exit code of a stopped worker, labels: [bug], files: [[relay/cli.py, 4, 2]]}

- day: 1
  author: demo-user-1
  title: "scheduler: add recurring jobs with cron expressions"
  body: Jobs can now repeat on a cron schedule, in any time zone. A run missed during downtime is made up once.
  labels: [enhancement]
  reviews: [demo-user-2, demo-user-3]
  closes: [Run a job every night]
  commits: 7
  files: [[relay/scheduler/cron.py, 340, 0, added], [relay/queue.py, 46, 8], [tests/test_cron.py, 260, 0, added]]
- day: 2
  author: demo-user-2
  title: Fix jobs running twice after a worker loses its connection
  body: The lease was renewed on the dead connection, so a second worker took the job while the first still ran it.
  labels: [bug]
  reviews: [demo-user-1]
  closes: [Invoice e-mails are sometimes sent twice]
  commits: 3
  files: [[relay/worker.py, 38, 17], [tests/test_worker.py, 64, 0]]
- {day: 3, author: "dependabot[bot]", title: Bump vite from 6.2.0 to 6.3.4 in /web, labels: [dependencies],
   files: [[web/package.json, 1, 1], [web/package-lock.json, 412, 388]]}
- {day: 6, author: demo-user-3, title: "dashboard: add a page for failed jobs, with a retry button", labels: [enhancement], reviews: [demo-user-1],
   coauthors: [demo-user-2], commits: 5, files: [[web/src/Failed.tsx, 230, 0, added], [web/src/api.ts, 34, 2], [relay/http.py, 52, 4]]}
- {day: 8, author: demo-user-1, title: "scheduler: skip a run while the previous one is still going", reviews: [demo-user-2], commits: 2,
   files: [[relay/scheduler/cron.py, 58, 11], [tests/test_cron.py, 47, 0]]}
- day: 9
  author: demo-user-2
  title: Claim jobs in batches with SKIP LOCKED
  body: Throughput with 16 workers goes from 1,900 to 7,400 jobs a second.
  labels: [performance]
  reviews: [demo-user-1]
  method: merge
  commits: [Claim jobs in batches, Index the queue by priority]
  files: [[relay/backends/postgres.py, 96, 41], [relay/migrations/004_priority.sql, 9, 0, added]]
- {day: 11, author: demo-user-4, title: Document how to run workers under systemd, reviews: [demo-user-2], files: [[docs/deploying.md, 74, 0, added]]}
- {day: 14, author: demo-user-3, title: "dashboard: fix times shown in the wrong zone", labels: [bug], reviews: [demo-user-1], files: [[web/src/time.ts, 12, 9]]}
- {day: 15, author: demo-user-2, title: Test on Python 3.13 and PostgreSQL 17, reviews: [demo-user-1], files: [[.github/workflows/test.yml, 9, 4]]}
- {day: 16, author: "dependabot[bot]", title: Bump actions/checkout from 4 to 5, labels: [dependencies], files: [[.github/workflows/test.yml, 1, 1]]}
- {day: 17, author: demo-user-1, title: Split the backend interface from the queue, reviews: [demo-user-2], method: rebase, commits: 2,
   files: [[relay/queue.py, 22, 131], [relay/backends/base.py, 118, 0, added]]}
- {day: 20, author: demo-user-1, title: "scheduler: fix a skipped run when the clocks go forward", labels: [bug], reviews: [demo-user-3],
   files: [[relay/scheduler/cron.py, 14, 5], [tests/test_cron.py, 31, 0]]}
- {day: 22, author: demo-user-3, title: "dashboard: add search by job name and argument", reviews: [demo-user-2], commits: 4,
   files: [[web/src/Search.tsx, 140, 0, added], [relay/http.py, 29, 3]]}
- day: 24
  author: demo-user-1
  title: Prepare release 0.4.0
  push: true
  files: [[pyproject.toml, 1, 1]]
  write:
    CHANGELOG.md: |
      # Changelog

      ## 0.4.0

      - Jobs can repeat on a cron schedule.
      - Failed jobs can be searched and retried from the dashboard.
      - A lost connection no longer runs a job twice.
- {day: 24, release: v0.4.0}
