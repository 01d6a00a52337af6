"""What a source's motion is worth: closeness to the recordings, liveliness and fit to the speech."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np

from biasaudit.core.errors import InputError
from biasaudit.core.results import Estimate, NotApplicable
from biasaudit.measures import closeness
from biasaudit.measures.lip_reading import read_lips
from biasaudit.measures.liveliness import amounts, liveliness, magnification
from biasaudit.measures.paired import NOTHING_SHARED, PairedWindows, pair_up, speaker_distances
from biasaudit.measures.peers import Peers
from biasaudit.measures.results import Quality, QualityMeasure, Unmeasured, sampled
from biasaudit.measures.speech_fit import speech_fit
from biasaudit.motion.angles import in_angles
from biasaudit.motion.windows import Windows, rank_within
from biasaudit.speech.letters import Letters
from biasaudit.stats.corrections import corrected
from biasaudit.stats.intervals import POSITIVE, mean_estimate
from biasaudit.stats.permutations import gap_p_value

MOST_WINDOWS = 4000
FEWEST_PER_SPEAKER = 4
MEASURES = {
    "dtw": ("closeness", "low"),
    "frechet": ("closeness", "low"),
    "hellinger": ("closeness", "low"),
    "acceleration": ("closeness", "one"),
    "jerk": ("closeness", "one"),
    "motion": ("liveliness", "none"),
    "motion_ratio": ("liveliness", "one"),
    "variety": ("liveliness", "none"),
    "variety_ratio": ("liveliness", "one"),
    "speech_fit": ("speech", "high"),
    "lip_sync": ("speech", "high"),
    "lip_reading": ("lips", "high"),
    "closures": ("lips", "high"),
}
"""Each measure's family, and where its best value lies."""
TOO_LITTLE, FEW_LETTERS = Unmeasured(code="too-little"), Unmeasured(code="few-letters")
LIP_MEASURES = ("lip_reading", "closures")
BOUNDS = {
    "hellinger": (0.0, 1.0),
    "speech_fit": (-1.0, 1.0),
    "lip_sync": (-1.0, 1.0),
    "lip_reading": (0.0, 1.0),
    "closures": (-1.0, 1.0),
}


class _QualityTable:
    """A row for every measure, which says why it is `absent` until it is measured."""

    def __init__(
        self, keys: Iterable[str], labels: Mapping[str, str], seed: int, absent: NotApplicable
    ) -> None:
        self.labels, self.seed, self.rows = labels, seed, dict[str, QualityMeasure]()
        for key in keys:
            self.put(key, absent)

    def put(self, key: str, overall: Estimate | NotApplicable, **fields: Any) -> None:
        fields |= zip(("family", "best"), MEASURES[key], strict=True)
        self.rows[key] = QualityMeasure(key=key, overall=overall, **fields)

    def average(
        self,
        key: str,
        speakers: list[str],
        values: np.ndarray,
        inflation: float = 1.0,
        absent: NotApplicable = TOO_LITTLE,
    ) -> None:
        """The mean of one value a speaker, or NaN, overall and by group. A gap between groups is tested."""
        if not (known := np.isfinite(values)).any():
            return self.put(key, absent)
        mean = partial(mean_estimate, bounds=BOUNDS.get(key, POSITIVE), inflation=inflation)
        labelled = known & np.isin(speakers, list(self.labels))
        own, groups = (
            values[labelled],
            np.array([self.labels[name] for name in np.array(speakers)[labelled]], str),
        )
        by_group = {group: mean(own[groups == group]) for group in np.unique(groups).tolist()}
        p = None if self.rows[key].best == "none" else gap_p_value(own, groups, self.seed)
        self.put(key, mean(values[known]), groups=by_group, speakers=int(known.sum()), gap_p_value=p)

    def finished(self) -> dict[str, QualityMeasure]:
        """The rows, with Holm's correction of the gaps' p-values for their number."""
        tested = [row for row in self.rows.values() if row.gap_p_value is not None]
        return self.rows | {row.key: row for row in corrected(tested, p="gap_p_value", into="gap_p_value")}


def quality(
    delivered: Windows,
    labels: Mapping[str, str],
    *,
    prepared: Windows | None = None,
    recorded: Windows | None = None,
    recorded_prepared: Windows | None = None,
    seed: int,
) -> Quality:
    """Measure one source, over all its speakers and by group.

    Liveliness and fit to the speech use the output as `delivered`. Lip sync compares it with the behavior as
    `recorded`. All other comparisons set `prepared` against `recorded_prepared`.
    """
    if not len(delivered):
        raise InputError("There are no windows to measure: no recording has enough valid frames.")
    delivered = in_angles(delivered)
    sample = delivered.select(sample_windows(delivered, seed))
    values, peers = sample.read(), Peers.of(sample, seed)
    values[~sample.valid] = 0
    values /= sample.layout.units
    motion, variety = amounts(values, sample.valid, sample.owner, peers)
    values *= (gain := magnification(sample, values))
    lively = liveliness(sample, values, gain, peers, seed)
    fit, fits = speech_fit(sample, values, lively.moving_channels, peers, seed)
    del values

    keys = [key for key in MEASURES if key not in LIP_MEASURES]
    table = _QualityTable(
        keys, labels, seed, Unmeasured(code="no-recordings" if recorded is None else "other-channels")
    )
    table.average("motion", sample.speakers, motion)
    table.average("variety", sample.speakers, variety, peers.inflation)
    absent = fit if isinstance(fit, NotApplicable) else Unmeasured(code="one-speaker")
    table.average("speech_fit", sample.speakers, fits, peers.inflation, absent)
    if recorded is not None:
        _lip_sync(table, delivered, in_angles(recorded))
    if prepared is not None and recorded_prepared is not None:
        _against_recordings(table, prepared, recorded_prepared)
    rows = table.finished()
    return Quality(
        headline=rows["speech_fit"].overall,
        measures=tuple(rows.values()),
        liveliness=lively,
        speech=fit,
        speakers=len(sample.speakers),
        windows=len(sample),
        remarks=sampled(len(sample), len(delivered)),
    )


def lip_quality(
    delivered: Windows, letters: Letters, labels: Mapping[str, str], seed: int
) -> tuple[QualityMeasure, ...]:
    """Lip reading and closures, overall and by group. Their gaps are a family of tests of their own."""
    table = _QualityTable(LIP_MEASURES, labels, seed, FEW_LETTERS)
    if scores := read_lips(delivered, letters):
        table.average("lip_reading", scores.speakers, scores.reading, absent=FEW_LETTERS)
        table.average("closures", scores.speakers, scores.closures, absent=FEW_LETTERS)
    return tuple(table.finished().values())


def lips_unmeasured(reason: NotApplicable) -> tuple[QualityMeasure, ...]:
    """The rows of `lip_quality` where there are no letters to score the motion on."""
    return tuple(_QualityTable(LIP_MEASURES, {}, 0, reason).rows.values())


def sample_windows(windows: Windows, seed: int) -> np.ndarray:
    """Positions of a sample by speaker. All speakers favor the same places, so that windows have peers."""
    if len(windows) <= MOST_WINDOWS:
        return np.arange(len(windows))
    rng = np.random.default_rng(seed)
    speaker = windows.owner
    places, place = np.unique(windows.start, return_inverse=True)
    # Each speaker's first window at every place comes before any second one.
    cell = speaker * len(places) + place
    turn = rank_within(cell, rng.random(len(windows))) + rng.random(len(places))[place]
    return np.flatnonzero(
        rank_within(speaker, turn) < max(MOST_WINDOWS // (speaker.max() + 1), FEWEST_PER_SPEAKER)
    )


def _sampled_pair(generated: Windows, recorded: Windows, seed: int) -> PairedWindows | None:
    pair = pair_up(generated, recorded)
    return pair.select(sample_windows(pair.generated, seed)) if pair else None


def _lip_sync(table: _QualityTable, delivered: Windows, recorded: Windows) -> None:
    if not all(closeness.lips(side.layout) for side in (delivered, recorded)):
        table.put("lip_sync", Unmeasured(code="no-opening"))
    elif pair := _sampled_pair(delivered, recorded, table.seed):
        table.average("lip_sync", pair.generated.speakers, closeness.lip_sync(pair))
    else:
        table.put("lip_sync", NOTHING_SHARED)


def _against_recordings(table: _QualityTable, generated: Windows, recorded: Windows) -> None:
    pair = _sampled_pair(generated, recorded, table.seed)
    if pair is None or (distances := speaker_distances(generated, recorded, table.seed)) is None:
        for key in table.rows.keys() - {"motion", "variety", "speech_fit", "lip_sync"}:
            table.put(key, NOTHING_SHARED)
        return
    table.average("dtw", distances.speakers, distances.generated.mean(axis=1))
    for key, values in closeness.by_speaker(pair, table.seed).items():
        table.average(key, pair.generated.speakers, values)
    # The Fréchet distance grows as the sample shrinks, so a gap between groups is not tested.
    *_, speaker = rows = closeness.features(pair)
    group = np.array([table.labels.get(name) for name in speaker.tolist()], object)
    groups = {
        name: estimate
        for name in sorted(set(table.labels.values()))
        if (estimate := closeness.frechet_estimate(*(each[group == name] for each in rows)))
    }
    table.put(
        "frechet", closeness.frechet_estimate(*rows) or TOO_LITTLE, groups=groups, speakers=len(set(speaker))
    )
