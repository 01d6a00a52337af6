"""The labelled verdicts on one source, and the paired comparisons between generators."""

from collections.abc import Mapping, Sequence
from itertools import combinations

from biasaudit.auditing.grouping import Grouping
from biasaudit.auditing.memo import remember
from biasaudit.auditing.pseudonyms import Pseudonyms
from biasaudit.auditing.results import AttributeAudit, Comparison
from biasaudit.auditing.settings import AuditSettings
from biasaudit.core.results import NotApplicable
from biasaudit.measures.leakage.assessment import assess_windows, compare
from biasaudit.measures.leakage.effects import locate
from biasaudit.measures.leakage.outliers import far_out
from biasaudit.measures.leakage.results import ALPHA, FarOut
from biasaudit.motion.windows import Windows
from biasaudit.stats.corrections import corrected


def judge(
    windows: Windows,
    grouping: Grouping,
    settings: AuditSettings,
    names: Pseudonyms,
    *,
    generated: bool,
    unaudited: Sequence[str] = (),
) -> tuple[list[AttributeAudit], dict[str, float]]:
    """The verdict on each attribute, the one to show first, and the speakers' scores on the leading one."""
    audits, scores = [], []
    for labels in grouping.attributes:
        shared = {"seed": settings.seed, "strata": grouping.strata}
        options = {"margin": settings.margin, "device": settings.device, "generated": generated}
        assessment = remember(assess_windows, windows, labels.group, unaudited=unaudited, **options, **shared)
        effects = remember(locate, windows, labels.group, **shared)
        by_group = {
            group: names.scores(
                {s: score for s, score in assessment.scores.items() if labels.group[s] == group}
            )
            for group in assessment.leakage.groups
        }
        audits.append(
            AttributeAudit(
                attribute=labels.attribute, leakage=assessment.leakage, effects=effects, scores=by_group
            )
        )
        scores.append(assessment.scores)
    # The intersection leads, unless it would hide a single attribute's failure to pass, or its clear leak.
    clear = any(_is_clear(each, len(audits)) for each in audits)
    if clear or audits[0].leakage.verdict == "pass":
        order = ("leak", "inconclusive", "pass")
        audits.sort(key=lambda audit: (order.index(audit.leakage.verdict), not _is_clear(audit, len(scores))))
    return audits, scores[0]


def far_out_speakers(windows: Windows, grouping: Grouping, names: Pseudonyms) -> tuple[FarOut, ...]:
    """The speakers who lie far from their group, under their pseudonyms."""
    found = remember(far_out, windows, grouping.labels.group)
    return tuple(each.model_copy(update={"speaker": names.speakers([each.speaker])[0]}) for each in found)


def _is_clear(audit: AttributeAudit, tests: int) -> bool:
    return audit.leakage.verdict == "leak" and audit.leakage.p_value * tests <= ALPHA


def compare_generators(
    scores: Mapping[str, Mapping[str, float]], grouping: Grouping
) -> tuple[Comparison, ...]:
    """Each later generator minus each earlier one, with Holm's correction."""
    found = {
        (later, earlier): compare(scores[later], scores[earlier], grouping.labels.group)
        for earlier, later in combinations(scores, 2)
    }
    tested = {pair: difference for pair, difference in found.items() if difference}
    adjusted = dict(zip(tested, corrected([*tested.values()], p="p_value", into="p_value"), strict=True))
    absent = NotApplicable(not_applicable="The two were tested on other groups, or share too few speakers.")
    return tuple(
        Comparison(first=first, second=second, difference=adjusted.get((first, second), absent))
        for first, second in found
    )
