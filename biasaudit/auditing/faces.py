"""The few clips and the group averages that the player shows, in any layout."""

from collections.abc import Mapping, Sequence
from itertools import pairwise, zip_longest

import numpy as np

from biasaudit.auditing.moments import clearest_frames
from biasaudit.auditing.playback import Drawing, Faces, PlayerClip, Trace
from biasaudit.auditing.point_cloud import moving_channels, point_cloud, poses
from biasaudit.auditing.pseudonyms import Pseudonyms
from biasaudit.core import cache
from biasaudit.core.clock import FPS
from biasaudit.corpus.corpus import Recording
from biasaudit.generators.source import Output
from biasaudit.measures import frames
from biasaudit.motion import puppet
from biasaudit.motion.angles import track_in_angles
from biasaudit.motion.layout import Layout
from biasaudit.motion.meshes.channels import MeshLayout
from biasaudit.motion.track import Track
from biasaudit.motion.windows import Windows
from biasaudit.stats.sums import mean_by

MOST_CLIPS = 4
MOST_FRAMES = 8 * FPS
LEAD_IN = 2 * FPS
MOST_TRACES, MOST_TRACES_UNDER_A_DRAWING = 6, 3
Scene = tuple[Recording, Mapping[str, Track]]
"""A recording, and the tracks to play side by side, each under the name of its pane."""
Series = dict[str, np.ndarray]


def scenes(outputs: Sequence[Output], labels: Mapping[str, str], seed: int) -> list[Scene]:
    """A few of each group in turn, drawn by seed from the recordings that most sources have."""
    having: dict[str, list[Output]] = {}
    recordings: dict[str, Recording] = {}
    for output in outputs:
        for recording in output.recordings:
            if recording.speaker in labels:
                recordings[recording.id] = recording
                having.setdefault(recording.id, []).append(output)
    by_group: dict[str, dict[str, Recording]] = {group: {} for group in sorted(set(labels.values()))}
    for name in sorted(recordings, key=lambda name: (-len(having[name]), cache.digest(seed, name))):
        recording = recordings[name]
        by_group[labels[recording.speaker]].setdefault(recording.speaker, recording)
    turns = zip_longest(*(each.values() for each in by_group.values()))
    return [
        (recording, {each.name: each.track(recording).to(each.layout) for each in having[recording.id]})
        for recording in [each for turn in turns for each in turn if each][:MOST_CLIPS]
    ]


def player(
    shown: Sequence[Scene],
    names: Pseudonyms,
    labels: Mapping[str, str] | None = None,
    *,
    telling: Sequence[str] | Mapping[str, Sequence[str]] = (),
    averages: Mapping[str, dict[str, dict[str, float]]] | None = None,
) -> Faces:
    """What a player needs for these scenes.

    The `telling` channels, of all panes or of each, are traced first, and are marked on a mesh. Each clip
    is cut around the moment at which the first of them shows best.
    """
    by_pane: dict[str, list[Track]] = {}
    moments = _moments(shown, telling)
    starts = [
        max(min((moment or 0) - LEAD_IN, min(map(len, tracks.values())) - MOST_FRAMES), 0)
        for moment, (_, tracks) in zip(moments, shown, strict=True)
    ]
    for start, (_, tracks) in zip(starts, shown, strict=True):
        for pane, track in tracks.items():
            by_pane.setdefault(pane, []).append(_excerpt(track, start))
    joined = {pane: _joined(tracks) for pane, tracks in by_pane.items()}
    told = telling if isinstance(telling, Mapping) else dict.fromkeys(joined, telling)
    drawings, parts = {}, {}
    for pane, whole in joined.items():
        # Panes of one layout trace the same channels on the same scale.
        panes = [name for name, each in joined.items() if each.layout == whole.layout]
        alike = track_in_angles(_joined([joined[name] for name in panes]))
        drawing = _drawing(whole.layout, alike, [told.get(name, ()) for name in panes])
        series = _posed(whole)
        if isinstance(whole.layout, MeshLayout):
            cloud = point_cloud(whole, whole.layout, told.get(pane, ()))
            drawing = drawing.model_copy(update={"kind": "points", "cloud": cloud})
            series = {name: series[name] for name in cloud.moves}
        drawings[pane] = drawing
        series |= _traced(track_in_angles(whole), drawing.traces)
        ends = np.cumsum([0, *map(len, by_pane[pane])])
        parts[pane] = iter(
            [
                {name: _rounded(each[first:last]) for name, each in series.items()}
                for first, last in pairwise(ends)
            ]
        )
    clips = tuple(
        PlayerClip(
            recording=names.recordings([recording.id])[0],
            speaker=names.speakers([recording.speaker])[0],
            group=(labels or {}).get(recording.speaker, ""),
            speaking=recording.speaking()[start : start + MOST_FRAMES].tolist(),
            start=start,
            opens_at=None if moment is None else moment - start,
            tracks={pane: next(parts[pane]) for pane in tracks},
        )
        for (recording, tracks), start, moment in zip(shown, starts, moments, strict=True)
    )
    return Faces(clips=clips, averages=dict(averages or {}), drawings=drawings)


def averages(windows: Windows, labels: Mapping[str, str]) -> dict[str, dict[str, float]]:
    """Each group's mean pose, with every speaker weighing the same. Traces have none."""
    if not len(windows := windows.of(labels)):
        return {}
    levels = mean_by(windows.owner, np.concatenate([frames.mean(*block) for block in windows.blocks()]))
    groups, group = np.unique([labels[speaker] for speaker in windows.speakers], return_inverse=True)
    poses = Track(mean_by(group, levels).astype(np.float32), np.ones(len(groups), bool), windows.layout)
    series = {name: _rounded(each) for name, each in _posed(poses).items()}
    return {
        name: {control: each[place] for control, each in series.items()}
        for place, name in enumerate(groups.tolist())
        if series
    }


def _moments(
    shown: Sequence[Scene], telling: Sequence[str] | Mapping[str, Sequence[str]]
) -> list[int | None]:
    """Of several panes with a telling channel, the last leads, as the generators follow the recordings."""
    leads = list(telling.items()) if isinstance(telling, Mapping) else [(None, telling)]
    for pane, channels in reversed(leads):
        if channels:
            return clearest_frames([tracks for _, tracks in shown], channels[0], pane)
    return [None] * len(shown)


def _excerpt(track: Track, start: int) -> Track:
    """Through a gap, it holds still."""
    valid = track.valid[start : start + MOST_FRAMES]
    held = np.maximum.accumulate(np.where(valid, np.arange(len(valid)), valid.argmax()))
    return Track(track.values[start + held], np.ones(len(held), bool), track.layout)


def _joined(tracks: Sequence[Track]) -> Track:
    values = np.concatenate([each.to(tracks[0].layout).values for each in tracks])
    return Track(values, np.ones(len(values), bool), tracks[0].layout)


def _drawing(layout: Layout, angles: Track, told: Sequence[Sequence[str]]) -> Drawing:
    """A stick figure or a face where the layout has one, and traces of what those cannot show.

    `told` has the telling channels of each pane. The first of each is traced even if it is drawn.
    """
    named = [channels[0] for channels in reversed(told) if channels and channels[0] in angles.channels]
    telling = [channel for channels in told for channel in channels]
    drawn = set(puppet.face_channels(angles.layout))
    if isinstance(layout, MeshLayout):
        drawn = {*moving_channels(layout)} - {*telling}
    elif layout.skeleton:
        joints = {joint.name for joint in layout.skeleton}
        large = angles.layout.of_part("head", "body", "hands")
        drawn = {name for name in large if name.rpartition("_")[0] in joints}
    spread = angles.values.std(axis=0, dtype=float) / angles.layout.units
    moving = [angles.channels[place] for place in np.argsort(-spread, kind="stable") if spread[place] > 1e-6]
    first = [name for name in (*telling, *angles.layout.mouth) if name in moving]
    rest = [*dict.fromkeys([*named, *(name for name in (*first, *moving) if name not in drawn)])]
    traces = []
    for name in rest[:MOST_TRACES_UNDER_A_DRAWING] if drawn else (rest or angles.channels)[:MOST_TRACES]:
        channel, values = angles.layout[name], angles.values[:, angles.layout.index(name)]
        traces.append(Trace(channel=name, label=channel.words or name, low=values.min(), high=values.max()))
    return Drawing(
        kind="traces" if not drawn else "figure" if layout.skeleton else "face",
        joints=tuple((joint.name, joint.parent) for joint in layout.skeleton) if drawn else (),
        traces=tuple(traces),
        unseen=max(len(rest) - len(traces), 0),
    )


def _posed(track: Track) -> Series:
    """A stick figure's points, as `x0`, `y0` and so on, or the channels of a mesh, or a face's controls."""
    if isinstance(track.layout, MeshLayout):
        return poses(track, track.layout)
    if not track.layout.skeleton:
        angles = track_in_angles(track)
        return puppet.face_controls(angles.values, angles.layout)
    points = puppet.figure_points(track.values, track.layout)
    return {f"{'xy'[axis]}{point}": points[:, point, axis] for point, axis in np.ndindex(points.shape[1:])}


def _traced(angles: Track, traces: Sequence[Trace]) -> Series:
    """`trace0` and so on, each from 0 at its lowest to 1 at its highest."""
    columns = (angles.values[:, angles.layout.index(trace.channel)] for trace in traces)
    return {
        f"trace{place}": (values - trace.low) / (trace.high - trace.low or 1)
        for place, (trace, values) in enumerate(zip(traces, columns, strict=True))
    }


def _rounded(values: np.ndarray) -> tuple[float, ...]:
    return tuple((values.astype(float).round(3) + 0.0).tolist())
