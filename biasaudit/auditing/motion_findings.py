"""Findings on a source's motion. Their codes are stable."""

from collections.abc import Iterator

from biasaudit.auditing.motion_words import worded
from biasaudit.core.groups import people
from biasaudit.core.results import Finding, blocking, warning
from biasaudit.measures.results import Quality, QualityMeasure, SpeechFit

ALPHA = 0.05
LEAST_GAP = 0.1
"""Of the larger value. With many speakers, a smaller gap can be significant and still mean nothing."""
LEAST_CORRELATION_GAP = 0.05
LEAST_LIP_GAPS = {"lip_reading": 0.015, "closures": 0.1}


def motion_findings(quality: Quality) -> Iterator[Finding]:
    """The findings on one source. A frozen face is not also called collapsed or speech-blind."""
    quality = worded(quality)
    if quality.liveliness.state == "frozen":
        yield blocking(
            "frozen-motion",
            quality.liveliness.reason,
            "Stillness reveals little, so a low leakage says nothing in its favor.",
            "Check that the output is in its layout's units, and that the model has not fallen "
            "back on the mean pose. Train it for longer, or weaken the fairness term.",
        )
    elif quality.liveliness.state == "collapsed":
        yield blocking(
            "collapsed-motion",
            quality.liveliness.reason,
            "One animation for every voice cannot leak, and cannot fit what is said either.",
            "Check that the generator reads its audio. In adversarial training, go back to a "
            "checkpoint from before the collapse, or weaken the adversarial terms.",
        )
    elif isinstance(quality.speech, SpeechFit) and quality.speech.state == "blind":
        yield blocking(
            "speech-blind-motion",
            quality.speech.reason,
            "Motion that ignores the speech cannot reveal the speaker, so its low leakage is no achievement.",
            "Check that the generator reads its audio, and that each output is in time with "
            "its own recording, at the frame rate that it declares.",
        )
    elif quality.liveliness.faint:
        yield warning(
            "unknown-scale",
            "Its values change very little, and nothing says what range its channels have.",
            "If they are weights from 0 to 1, nobody would see this motion.",
            "Give each channel's `usual` range in a layout file, and audit again.",
        )
    gaps = gaps_between_groups(quality)
    if lips := [row for row in gaps if row.key in LEAST_LIP_GAPS]:
        worst = min(lips[0].groups, key=lambda group: lips[0].groups[group].value)
        yield warning(
            "lips-worse-for-group",
            f"The lips match the speech less well for {people(worst)}. {' '.join(map(_describe, lips))}",
            "Worse lip sync for one group is a harm of its own, whether or not the group can be read.",
            "Compare the groups' clips in the player, and their shares of the training data. A gap can also "
            "come from an accent or a microphone that makes one group's words harder to recognize.",
        )
    if others := [_describe(row) for row in gaps if row not in lips]:
        yield warning(
            "quality-gap",
            f"Quality differs between the groups. {' '.join(others)}",
            "A generator can hide the group and still serve one group worse than another.",
            "Compare the groups' clips in the player, and their shares of the training data. "
            "A gap in closeness can also come from recordings that differ between the groups.",
        )


def gaps_between_groups(quality: Quality) -> list[QualityMeasure]:
    follows = isinstance(quality.speech, SpeechFit) and quality.speech.state == "follows"
    return [row for row in quality.measures if _has_gap(row) and (follows or row.key != "speech_fit")]


def _has_gap(row: QualityMeasure) -> bool:
    if row.gap_p_value is None or row.gap_p_value > ALPHA:
        return False
    values = [estimate.value for estimate in row.groups.values()]
    if row.key in LEAST_LIP_GAPS:
        return max(values) - min(values) >= LEAST_LIP_GAPS[row.key]
    least = LEAST_CORRELATION_GAP if row.family == "speech" else 0
    return max(values) - min(values) >= max(LEAST_GAP * max(map(abs, values)), least)


def _describe(row: QualityMeasure) -> str:
    values = ", ".join(f"{estimate.value:.2f} for {people(group)}" for group, estimate in row.groups.items())
    return f"{row.title}: {values} (adjusted p = {row.gap_p_value:.2g})."
