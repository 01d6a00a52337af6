"""The words for what the measures of motion give as codes and numbers. Findings and the report share them."""

from typing import Any, TypeVar

from biasaudit.core.results import Frozen
from biasaudit.measures.results import (
    Liveliness,
    Match,
    QualityMeasure,
    RemarkCode,
    Remarked,
    SpeechFit,
    Unmeasured,
    UnmeasuredCode,
)

T = TypeVar("T")
MEASURES = {
    "dtw": ("DTW to the recording", "Distance from the recorded track after time warping."),
    "frechet": (
        "Fréchet distance",
        "Distance between the generated and the recorded windows' levels, ranges and speeds.",
    ),
    "hellinger": (
        "Hellinger distance",
        "Distance between the generated and the recorded histograms of speed, from 0 to 1.",
    ),
    "acceleration": ("Acceleration ratio", "Mean acceleration, over that of the recordings."),
    "jerk": ("Jerk ratio", "Mean jerk, over that of the recordings. Above 1 is jittery."),
    "motion": (
        "Amount of motion",
        "The channels' standard deviation within a window. 1 is a fifth of a weight's range, or 5.7°.",
    ),
    "motion_ratio": ("Motion ratio", "Amount of motion, over that of the recordings."),
    "variety": ("Variety", "The part of the motion that differs between recordings."),
    "variety_ratio": ("Variety ratio", "Variety, over that of the recordings."),
    "speech_fit": (
        "Fit to speech",
        "Correlation of the mouth, or without one of the best channel or the body's beats, with its own "
        "audio, once what also fits other audio is taken out. 0 is none, and 1 a copy of the loudness.",
    ),
    "lip_sync": ("Lip sync", "Correlation of the mouth's opening with the recorded one."),
    "lip_reading": (
        "Lip reading",
        "How well the mouth shows which of seven kinds of sound is being said, as the area under the ROC "
        "curve. 0.5 is chance and 1 is perfect.",
    ),
    "closures": (
        "Lip closures",
        "The share of p, b and m at which the lips close, less that of other consonants. 0 is chance and 1 "
        "is perfect.",
    ),
}
"""The title and the meaning of each row of the quality table."""
UNMEASURED: dict[UnmeasuredCode, str] = {
    "no-recordings": "There is no recorded behavior to compare it with.",
    "other-channels": "A source with other channels than the recordings cannot be set against them.",
    "nothing-shared": "No recording has both generated and recorded behavior.",
    "one-speaker": "It takes at least two speakers.",
    "too-little": "There is too little speech or recorded motion to measure it on.",
    "no-opening": "It takes a channel that opens the mouth, such as AU25, in the source and the recordings.",
    "few-letters": "Lip reading takes at least 100 letters, from two or more recordings.",
    "no-speech-cues": "There is no audio, and no speaking mask that varies.",
    "same-audio": "No two recordings differ in loudness or timing, so there is no audio to mismatch.",
    "one-group": "It takes windows with speech from at least two groups.",
    "groups-of-one": "It takes two groups of at least two speakers each.",
    "windows-alike": "All or nearly all windows are alike.",
    "few-windows": "There are too few windows with speech.",
    "one-training-group": "Training it takes recorded speech from at least two groups.",
    "one-unseen-group": "It takes speakers of two groups that the classifier was not trained on.",
    "no-classifier-channels": "The source has none of the classifier's channels.",
}
REMARKS: dict[RemarkCode, str] = {
    "sampled": "A sample by speaker of {count:,} of the {whole:,} windows was measured.",
    "sampled-frames": "A sample by speaker of {count:,} of the {whole:,} frames was compared.",
    "sampled-training": "A sample by speaker of {count:,} of the {whole:,} windows was trained on.",
    "short-clips": "The clips are short, so {count} frames of a window were taken at a time.",
    "short-windows": "Windows with too few valid frames to compare: {count:,}.",
    "short-training-windows": "Windows with too few valid frames to train on: {count:,}.",
    "groups-of-one": "Groups of one speaker enter only the raw distance: {names}.",
    "seen-speakers": "Speakers who are left out, as the classifier was trained on them: {count}.",
    "unknown-groups": "Groups that the classifier was not trained on are left out: {names}.",
    "lacking-channels": "Channels that the source lacks, and that are read as 0: {count}.",
    "equal-windows": "Equal windows share a point, which leaves {count:,} points.",
}


def worded(node: T) -> T:
    """A measure's result with its text keys filled in, all the way down.

    A result of 0.3.0 or earlier lacks the codes and numbers, and keeps the sentences that it stored.
    """
    if isinstance(node, tuple):
        return tuple(map(worded, node))  # type: ignore[return-value]
    if not isinstance(node, Frozen):
        return node
    return node.model_copy(update={name: worded(each) for name, each in node} | _text_keys(node))


def _text_keys(record: Frozen) -> dict[str, Any]:
    match record:
        case Unmeasured():
            return {"not_applicable": UNMEASURED[record.code]}
        case QualityMeasure():
            title, meaning = MEASURES[record.key]
            return {"title": title, "meaning": meaning}
        case Liveliness() if record.channels is not None:
            return {"reason": _liveliness(record)}
        case SpeechFit() if record.speakers is not None:
            return {"reason": _fit(record)}
        case Remarked() if record.remarks:
            notes = (
                REMARKS[each.code].format(count=each.count, whole=each.whole, names=", ".join(each.names))
                for each in record.remarks
            )
            return {"notes": tuple(notes)}
    return {}


def _liveliness(found: Liveliness) -> str:
    if found.state == "frozen":
        return f"No channel moves visibly in {found.still_share:.0%} of the windows with speech."
    if found.state == "collapsed":
        share = f"{found.differing_share:.0%}"
        return f"Recordings of one length get one animation: at most {share} of a channel's motion differs."
    return f"{len(found.moving_channels)} of {found.channels} channels move visibly."


def _fit(fit: SpeechFit) -> str:
    if fit.match:
        sentence = f"{_match(fit.match)}, and fits its own audio better than another recording's."
        return (
            f"{sentence} The mouth moves, but was not shown to follow the speech."
            if fit.idle_mouth
            else sentence
        )
    if fit.bound is None:
        return "It takes at least three speakers to tell whether motion follows speech."
    if fit.state == "blind":
        return (
            "No channel fits its own audio notably better than another recording's, in value or in speed, "
            f"at any lag up to 1 s: every correlation is under {max(fit.bound, 0.01):.2f}."
        )
    return (
        f"No fit to the speech was shown, but {fit.speakers} speakers with this much audio are too few to "
        f"rule one out: a correlation of up to {min(fit.bound, 1):.2f} is possible."
    )


def _match(match: Match) -> str:
    lag = f"at a {'lead' if match.lag < 0 else 'lag'} of {abs(match.lag):.2f} s"
    if match.view == "pooled":
        return f"The motion as a whole follows the speech loosely, most clearly {lag}"
    if match.view == "beats":
        part = "channels" if match.subject == "other" else match.subject
        return f"The overall speed of the {part} follows {match.cue} {lag}"
    subject = f"{match.subject}," if ", " in match.subject else match.subject
    return f"The {match.view} of {subject} follows {match.cue} {lag}"
