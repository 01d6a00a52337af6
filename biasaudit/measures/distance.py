"""The paper's DTW tables: between the groups (Table 2), and against the recordings (Table 3)."""

from collections import Counter
from collections.abc import Mapping
from itertools import combinations

import numpy as np

from biasaudit.core.clock import WINDOW
from biasaudit.core.results import Estimate
from biasaudit.measures.crops import crop
from biasaudit.measures.dtw import cross_distances
from biasaudit.measures.paired import MANY_CHANNELS, NOTHING_SHARED, speaker_distances
from biasaudit.measures.results import (
    ChannelDistance,
    ChannelError,
    GroupDistance,
    PairDistance,
    RecordingDistance,
    Remark,
    Unmeasured,
    sampled,
)
from biasaudit.motion.windows import Windows, sample_by_speaker
from biasaudit.stats.intervals import POSITIVE, jackknife_variance, mean_estimate, t_estimate
from biasaudit.stats.permutations import PERMUTATIONS, p_value, shuffles

MOST_WINDOWS = 640


def group_distance(windows: Windows, labels: Mapping[str, str], *, seed: int) -> GroupDistance | Unmeasured:
    """DTW between windows of different groups, beside that between different speakers of one group."""
    windows = windows.with_speech(labels)
    if len({labels[speaker] for speaker in windows.speakers}) < 2:
        return Unmeasured(code="one-group")
    windows, length, remarks = _of_one_length(windows)
    available = len(windows)
    most = int(MOST_WINDOWS * min(MANY_CHANNELS / len(windows.layout), 1) ** 0.5)
    windows = _sample(windows, labels, most, seed)
    remarks += sampled(len(windows), available)
    counts = np.bincount(windows.owner)
    groups, classes = np.unique([labels[name] for name in windows.speakers], return_inverse=True)
    table = _speaker_table(windows, counts, length)

    sizes = np.bincount(classes)
    members = np.eye(len(groups))[classes]
    means = members.T @ table @ members / np.maximum(np.outer(sizes, sizes) - np.diag(sizes), 1)
    pairs = list(combinations(range(len(groups)), 2))
    between = np.mean([means[:, a, b] for a, b in pairs], axis=0)

    too_few = Unmeasured(code="groups-of-one")
    within: float | Unmeasured = too_few
    excess: Estimate | Unmeasured = too_few
    p = None
    channel_within: list[float | None] = [None] * len(between)
    channel_excess: list[float | None] = [None] * len(between)
    tested = np.flatnonzero(sizes >= 2)
    if len(tested) >= 2:
        if len(tested) < len(groups):
            remarks.append(Remark(code="groups-of-one", names=groups[sizes < 2].tolist()))
        within = float(means[:, tested, tested].mean())
        channel_within = means[:, tested, tested].mean(axis=1).tolist()
        kept = np.flatnonzero(sizes[classes] >= 2)
        excess, p, channel_excess = _test_excess(table[:, kept][:, :, kept], classes[kept], seed)
    return GroupDistance(
        between=between.mean(),
        within=within,
        excess=excess,
        p_value=p,
        channels=tuple(
            ChannelDistance(
                channel=name, between=between[c], within=channel_within[c], excess=channel_excess[c]
            )
            for c, name in enumerate(windows.channels)
        ),
        group_pairs=tuple(
            PairDistance(groups=(str(groups[a]), str(groups[b])), between=means[:, a, b].mean())
            for a, b in pairs
        ),
        speakers=dict(zip(groups.tolist(), sizes.tolist(), strict=True)),
        pairs=int(counts.sum() ** 2 - (counts**2).sum()) // 2,
        sampled=len(windows) < available,
        remarks=tuple(remarks),
    )


def recording_distance(
    generated: Windows, recorded: Windows, labels: Mapping[str, str], *, seed: int
) -> RecordingDistance | Unmeasured:
    """DTW of each generated recording against the recorded one. It needs no label, so all speakers count."""
    found = speaker_distances(generated, recorded, seed)
    if found is None:
        return NOTHING_SHARED
    remarks = sampled(found.compared_frames, found.shared_frames, "sampled-frames")
    return RecordingDistance(
        generated=mean_estimate(found.generated.mean(axis=1), POSITIVE),
        static=mean_estimate(found.static.mean(axis=1), POSITIVE),
        channels=tuple(
            ChannelError(
                channel=name, generated=found.generated[:, c].mean(), static=found.static[:, c].mean()
            )
            for c, name in enumerate(found.channels)
        ),
        speakers=len(found.speakers),
        recordings=found.recordings,
        sampled=bool(remarks),
        remarks=remarks,
    )


def _of_one_length(windows: Windows) -> tuple[Windows, int, list[Remark]]:
    """Choose one length for all windows, since DTW would otherwise tell long clips from short ones."""
    lengths = windows.valid.sum(axis=1)
    speaker = windows.owner
    own = [lengths[speaker == index] for index in range(speaker.max() + 1)]
    typical = np.array([np.quantile(n, 0.5, weights=n, method="inverted_cdf") for n in own])
    length = int(np.quantile(typical, 0.1, method="lower"))
    kept = lengths >= np.minimum(length, typical)[speaker]
    remarks = []
    if length < windows.valid.shape[1]:
        remarks.append(Remark(code="short-clips", count=length))
    if not kept.all():
        remarks.append(Remark(code="short-windows", count=(~kept).sum()))
    return windows.select(kept), length, remarks


def _sample(windows: Windows, labels: Mapping[str, str], most: int, seed: int) -> Windows:
    if len(windows) <= most:
        return windows
    names = np.array(windows.speakers)
    groups = np.array([labels[name] for name in names])
    windows = windows.of(names[sample_by_speaker(groups, _quota(groups, most), seed)])
    return windows.at_most(_quota(windows.speaker, most), seed)


def _quota(owners: np.ndarray, most: int) -> int:
    """The most items that each owner can keep, at least one, for `most` in all."""
    counts = np.array(list(Counter(owners.tolist()).values()))
    totals = np.minimum(counts, np.arange(1, most + 1)[:, None]).sum(axis=1)
    return max(int((totals <= most).sum()), 1)


def _speaker_table(windows: Windows, counts: np.ndarray, length: int) -> np.ndarray:
    """Mean distance between each two speakers' windows, (channels, speakers, speakers), 0 on the diagonal."""
    values = crop(windows.read(), windows.valid, length, 0)
    lengths = np.minimum(windows.valid.sum(axis=1), length)
    to_full_window = np.sqrt(WINDOW / np.maximum.outer(lengths, lengths))
    shares = np.eye(len(counts))[windows.owner] / counts
    table = np.array(
        [shares.T @ (pairs * to_full_window) @ shares for pairs in cross_distances(values, lengths)]
    )
    return np.asarray(table * (1 - np.eye(len(counts))))


def _test_excess(
    table: np.ndarray, classes: np.ndarray, seed: int
) -> tuple[Estimate | Unmeasured, float | None, list[float | None]]:
    """The mean excess over the channels, its permutation p-value, and each channel's own excess.

    A channel's excess is its distance between groups less that within them, over its mean distance between
    any two speakers. The interval is a jackknife over speakers, stratified by group.
    """
    classes = np.unique(classes, return_inverse=True)[1]
    scale = table.sum(axis=(1, 2)) / (len(classes) * (len(classes) - 1))
    if not scale.any():
        return Unmeasured(code="windows-alike"), None, [None] * len(table)
    by_channel = [
        float(_excess(pairs / size, classes[None])[0]) if size else None
        for pairs, size in zip(table, scale, strict=True)
    ]
    relative = (table[scale > 0] / scale[scale > 0, None, None]).mean(axis=0)
    statistics = _excess(relative, shuffles(classes, PERMUTATIONS, np.random.default_rng(seed)))
    estimate = Estimate(value=statistics[0], interval=None)
    if np.bincount(classes).min() >= 3:
        left_out = _excess(relative, np.where(np.eye(len(classes), dtype=bool), -1, classes))
        variance = sum(jackknife_variance(left_out[classes == c]) for c in np.unique(classes))
        estimate = t_estimate(statistics[0], np.sqrt(variance), int(np.bincount(classes).min()) - 1)
    return estimate, p_value(statistics), by_channel


def _excess(pairs: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Between minus within, for each row of `classes` (shuffles, speakers). Class -1 leaves a speaker out."""
    groups = classes.max() + 1
    everyone, own, within = np.zeros(classes.shape), np.zeros(len(classes)), np.zeros(len(classes))
    for label in range(groups):
        sizes = (classes == label).sum(axis=1)
        shares = (classes == label) / sizes[:, None]
        block = ((shares @ pairs) * shares).sum(axis=1)
        everyone += shares
        own += block
        within += block * sizes / (sizes - 1) / groups
    between = (((everyone @ pairs) * everyone).sum(axis=1) - own) / (groups * (groups - 1))
    return np.asarray(between - within)
