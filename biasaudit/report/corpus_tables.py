"""The audit's tables on its data: who was counted, what was merged or dropped, and what was trained."""

from collections.abc import Iterator

from biasaudit.auditing.results import AuditResult
from biasaudit.core.errors import listing
from biasaudit.core.groups import people
from biasaudit.report.sources import label
from biasaudit.report.tables import Table
from biasaudit.report.wording import joined, percent

MOST_IDS = 6


def corpus_tables(result: AuditResult) -> Iterator[Table]:
    yield Table(
        "speakers",
        "Speakers behind each verdict",
        [
            *("Source", "Attribute", "Speakers", "By group", "Windows", "Channels"),
            *("Left out: trained on", "Left out: no label", "Left out: group too small", "Layout"),
        ],
        [
            [
                *(label(source), each.attribute, each.leakage.speakers, _counts(each.leakage.groups)),
                *(each.leakage.windows, len(source.channels), source.trained_speakers),
                *(each.leakage.unlabelled, _counts(each.leakage.small_groups), source.layout),
            ]
            for source in result.sources
            for each in source.attributes
        ],
        "A generator is never judged on speakers that it is known to have been trained on.",
    )
    yield Table(
        "labels",
        "Groups, and the spellings merged into them",
        ["Attribute", "Group", "Speakers", "Merged spellings"],
        [
            [each.attribute, group, count, ", ".join(f"“{s}”" for s in each.merged.get(group, ())) or "none"]
            for each in result.corpus.labels
            for group, count in each.groups.items()
        ],
        " ".join(
            f"No label for {each.attribute}: {listing(each.missing, MOST_IDS)}."
            for each in result.corpus.labels
            if each.missing
        ),
    )
    owners = [("corpus", result.corpus.notes), *((label(source), source.notes) for source in result.sources)]
    yield Table(
        "dropped",
        "What was dropped, filled in or left out",
        ["Where", "What and why", "Recordings"],
        [
            [owner, note.text, listing(note.recordings, MOST_IDS) or None]
            for owner, notes in owners
            for note in notes
        ]
        + [
            [label(source), f"The tracker found no face in {_shares(shares)}.", None]
            for source in result.sources
            for shares in (source.faceless, source.faceless_identities)
            if any(shares.values())
        ],
        "audit.json lists every recording concerned.",
    )
    yield Table(
        "training",
        "How the generators were trained",
        ["Source", "Size", "Parameters", "Epochs", "Speakers", "Windows", "Speech model"],
        [
            [label(source), r.size, r.parameters, r.epochs, r.speakers, r.windows, r.speech_model]
            for source in result.sources
            if (r := source.training)
        ],
    )


def _shares(shares: dict[str, float]) -> str:
    return joined(f"{percent(share, 1)} of the frames of {people(group)}" for group, share in shares.items())


def _counts(groups: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {group}" for group, count in groups.items()) or "none"
