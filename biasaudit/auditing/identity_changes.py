"""Whether a generator's identities got worse since an earlier audit.

A handful of identities may never give a `leak`, and a probe that knows them is often right every time. So the
sizes of the differences are compared too.
"""

from collections.abc import Iterator

from scipy.special import ndtri

from biasaudit.auditing.results import AuditResult, SourceAudit
from biasaudit.measures.identities.results import IdentityEffect, IdentityVerdict
from biasaudit.measures.leakage.results import ALPHA

TOLD_APART = ("few-groupings", "like-other-groupings", "identity-frame-rates")
"""The reasons for which a verdict is inconclusive although the groups plainly differ."""
NEARLY_A_LEAK = 0.2
"""The p-value up to which a rerun of a random generator often moves the real grouping into the lead."""


def identity_failures(before: AuditResult, after: AuditResult) -> Iterator[str]:
    """Why `--baseline` fails. With nothing earlier to compare them with, identities must pass."""
    earlier = {source.name: source for source in before.sources}
    for source in after.sources:
        if source.gated:
            yield from _failures(earlier.get(source.name), source)


def _failures(before: SourceAudit | None, after: SourceAudit) -> Iterator[str]:
    old = {each.attribute: each for each in before.identity_verdicts} if before else {}
    new = {each.attribute: each for each in after.identity_verdicts}
    for attribute in sorted(old.keys() - new.keys()):
        yield f"{after.name} had its identities tested for {attribute} in the baseline, and has not now."
    for attribute, found in new.items():
        subject, earlier = f"The verdict on the {attribute} of {after.name}'s identities", old.get(attribute)
        if not earlier:
            if found.verdict != "pass":
                yield f"{subject} is {found.verdict}, and the baseline has none."
        elif _is_graver(earlier, found):
            yield f"{subject} went from {earlier.verdict} to {found.verdict}."
        # A shift of this many standard deviations would reach the margin by itself.
        elif found.verdict != "pass" and (grown := _grown(earlier, found, 2 * ndtri(0.5 + earlier.margin))):
            yield (
                f"The groups of {after.name}'s identities differ more than they did, in the "
                f"{grown[0].aspect} of {grown[0].channel}."
            )


def _is_graver(earlier: IdentityVerdict, found: IdentityVerdict) -> bool:
    """Noise alone can take a pass away, or tip a near leak into one, so the word alone does not count."""
    if found.verdict == "leak":
        if earlier.verdict == "inconclusive" and ALPHA < earlier.p_value <= NEARLY_A_LEAK:
            return any(each in found.effects[:1] for each in _grown(earlier, found, 0))
        return earlier.verdict != "leak"
    if found.reason_code == "identity-output-missing":
        return earlier.reason_code != found.reason_code
    return earlier.reason_code == "identities-alike" and found.reason_code in TOLD_APART


def _grown(earlier: IdentityVerdict, found: IdentityVerdict, gap: float) -> list[IdentityEffect]:
    """The differences whose intervals lie above their earlier ones by more than `gap`."""
    highest = {(each.channel, each.aspect): each.interval[1] for each in earlier.effects}
    return [
        each for each in found.effects if each.interval[0] - highest.get((each.channel, each.aspect), 0) > gap
    ]
