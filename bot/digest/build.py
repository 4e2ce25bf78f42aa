from collections.abc import Mapping, Sequence

from bot.config.model import Config
from bot.digest.change import History
from bot.digest.corrections import NO_CORRECTIONS, Corrections
from bot.digest.kinds import classify
from bot.digest.model import Digest, Entry, Subject, Totals, WorkItem
from bot.digest.month import Month
from bot.digest.people import credit


def build_digest(
    subject: Subject,
    month: Month,
    histories: Sequence[History],
    config: Config,
    corrections: Corrections = NO_CORRECTIONS,
    *,
    overrides: Mapping[str, Config] = {},
) -> Digest:
    start, end = month.start(config.zone), month.end(config.zone)
    found = []
    for history in histories:
        own = overrides.get(history.repository.name, config)
        for c in history.changes:
            if start <= c.landed_at < end and (who := credit(c, own)):
                verdict = classify(c.title, c.body, c.labels, c.files, extra_labels=own.labels)
                found.append(
                    Entry(
                        c,
                        corrections.titles.get(c.id, c.title),
                        corrections.kinds.get(c.id, verdict.kind),
                        verdict.reason,
                        corrections.credits.get(c.id, who.author),
                        who.coauthors,
                        who.reviewers,
                        who.automated,
                        who.ai_assisted,
                        c.id in corrections.hidden,
                        c.id in corrections.highlighted,
                        None,
                        sum(f.added for f in c.files),
                        sum(f.deleted for f in c.files),
                    )
                )
    found.sort(key=lambda e: (e.change.landed_at, e.id))
    entries = [e for e in found if subject.person is None or e.author == subject.person]
    work = [e for e in entries if not e.automated]
    totals = Totals(
        len(work),
        sum(e.change.commits for e in work),
        len(entries) - len(work),
        len({e.author for e in work if e.author}),
        sum(e.additions for e in work),
        sum(e.deletions for e in work),
        0,
        sum(e.kind == "feature" for e in work),
        sum(e.kind == "fix" for e in work),
    )
    return Digest(
        subject,
        month,
        tuple(h.repository for h in histories),
        tuple(entries),
        tuple(WorkItem(e.title, e.kind, (e,)) for e in work),
        totals,
        coauthored=tuple(e for e in found if subject.person in e.coauthors),
        reviewed=tuple(e for e in found if subject.person in e.reviewers),
        note=corrections.note,
    )
