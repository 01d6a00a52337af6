"""What an audit must know of motion that was tracked from video."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from biasaudit.auditing.results import SourceAudit
from biasaudit.core.groups import people
from biasaudit.core.results import Finding, warning
from biasaudit.corpus.corpus import Recording
from biasaudit.generators.source import Output

NOTABLE_GAP = 0.05


def faceless_by_group(output: Output, group_of: Callable[[Recording], str | None]) -> dict[str, float]:
    """Each group's share of frames without a face. Empty unless the source wrote video."""
    by_group: dict[str, list[Recording]] = {}
    for each in output.recordings:
        if each.key in output.faceless and (group := group_of(each)) is not None:
            by_group.setdefault(group, []).append(each)
    return {
        group: float(
            np.average(
                [output.faceless[each.key] for each in its], weights=[each.frames or 1 for each in its]
            )
        )
        for group, its in sorted(by_group.items())
    }


def tracker_findings(source: SourceAudit) -> Iterator[Finding]:
    yield from _gap(source.faceless, "speakers")
    yield from _gap(source.faceless_identities, "identities")


def _gap(shares: Mapping[str, float], whose: str) -> Iterator[Finding]:
    if shares and max(shares.values()) - min(shares.values()) >= NOTABLE_GAP:
        parts = ", ".join(f"{share:.0%} of frames for {people(group)}" for group, share in shares.items())
        yield warning(
            "tracker-gap",
            f"The tracker loses the face more often for one group of {whose}: {parts}.",
            "Less of that group's motion is audited. The generator may draw its faces worse, or the tracker "
            "may see them worse.",
            "Watch the videos of that group.",
        )
