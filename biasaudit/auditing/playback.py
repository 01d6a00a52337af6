"""What a result stores for a player. A pane is one of the tracks that it plays side by side."""

from typing import Literal

from pydantic import Field

from biasaudit.core.results import Frozen


class Trace(Frozen):
    """A channel that is drawn as a line over time, between these values."""

    channel: str
    label: str
    low: float
    high: float


class PointCloud(Frozen):
    """A mesh from the front. Coordinates are x and y of each point in turn, in thousandths of its radius."""

    points: tuple[int, ...]
    moves: dict[str, tuple[int, ...]]
    """By channel, how far a value of 1 moves each coordinate."""
    marked: tuple[int, ...]
    """The points at which the groups or the voices differ most clearly."""


class Drawing(Frozen):
    """How a pane is drawn. Any kind may have traces under it."""

    kind: Literal["face", "figure", "points", "traces"] = "face"
    joints: tuple[tuple[str, int | None], ...] = ()
    """A figure's points, each with the place of its parent."""
    cloud: PointCloud | None = None
    traces: tuple[Trace, ...] = ()
    unseen: int = 0
    """Channels that move in these clips and are not shown."""


class PlayerClip(Frozen):
    """A few seconds of one recording."""

    recording: str
    speaker: str
    group: str
    """Empty without labels."""
    speaking: tuple[bool, ...]
    start: int = 0
    """The frame of the recording at which the clip begins."""
    opens_at: int | None = None
    """The frame of the clip at which the difference shows best."""
    tracks: dict[str, dict[str, tuple[float, ...]]]
    """By pane, the series that pose its drawing, at 25 fps. In OpenFace's layout they are the channels as
    delivered. A pane that lacks the recording is absent."""


class Faces(Frozen):
    """What one player shows."""

    clips: tuple[PlayerClip, ...]
    averages: dict[str, dict[str, dict[str, float]]]
    """By pane and group, the mean pose over the group's speakers."""
    drawings: dict[str, Drawing] = Field(default_factory=dict)

    def drawing(self, pane: str) -> Drawing:
        """A pane that has none is a face."""
        return self.drawings.get(pane, Drawing())
