"""A generator that writes video. Its motion is what a face tracker reads from that."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from biasaudit.core import cache
from biasaudit.core.errors import InputError
from biasaudit.core.files import file_digest
from biasaudit.corpus.recording import Recording
from biasaudit.corpus.videos.decoding import Picture, Unusable, read_pictures
from biasaudit.corpus.videos.tracking import Faces, find_tracker, track_text
from biasaudit.generators.motion import Motion
from biasaudit.motion.layout import Layout
from biasaudit.motion.reading import read_motion
from biasaudit.motion.timing import lengths_agree

NO_FACE = "no-face"
REST_COLUMNS = ("neutral_face", "portrait")
"""Of the identities. The first that is given shows the face at rest."""
REST_PICTURES = 10
"""A tracker settles over its first few pictures, so it is shown a portrait this often."""


def read_video(path: Path, seconds: float | None) -> Motion:
    """The face that is in view for longest. The tracks are cached, and the video is not."""
    return _tracked(path, seconds, lambda: read_pictures(path, None, None))


def portrait_of(recording: Recording) -> Path | None:
    given = recording.identity.given if recording.identity else {}
    return next((Path(given[name]) for name in REST_COLUMNS if given.get(name)), None)


def at_rest(portrait: Path, layout: Layout) -> np.ndarray:
    """What the tracker reads from a portrait, as it takes part of a face's shape for an expression.

    The video's own first picture could not stand in for the portrait: a smile that the generator adds from
    the start would be taken for shape.
    """

    def still() -> list[Picture]:
        for _, picture in read_pictures(portrait, None, None):
            return [(number / 25, picture) for number in range(REST_PICTURES)]
        return []

    if not (read := _tracked(portrait, REST_PICTURES / 25, still, kind="portrait")).valid.any():
        raise InputError(f"The tracker finds no face in {portrait}. Give a portrait that faces the camera.")
    return np.asarray(read.to(layout).values[read.valid][-1])


def _tracked(
    path: Path, seconds: float | None, pictures: Callable[[], Iterable[Picture]], kind: str = "video"
) -> Motion:
    tracker = find_tracker()

    def track(folder: Path) -> None:
        try:
            faces = tracker.track(pictures())
        except Unusable as fault:
            raise InputError(f"{path} cannot be tracked: {fault}.") from None
        if len(faces.times) < 2:
            raise InputError(f"{path} has fewer than two pictures. Write a video as long as the audio.")
        length = faces.times[-1] + float(np.median(np.diff(faces.times)))
        if seconds is not None and not lengths_agree(length, seconds):
            raise InputError(
                f"{path} is a video of {length:.2f} s, but its audio lasts {seconds:.2f} s. Write a video as "
                "long as the audio, at the frame rate that the model makes."
            )
        face = faces.rows["face_id"].mode().min() if len(faces.rows) else 0
        seen = int((faces.rows["face_id"] == face).sum())
        # With no face at all, a row of zeros still names the channels.
        rows = faces.rows if seen else faces.rows.reindex(range(len(faces.times)), fill_value=0)
        named = Faces(faces.times, rows if seen else rows.assign(picture=rows.index))
        (folder / "track.csv").write_text(track_text(named, [face], seconds), encoding="utf-8")
        (folder / "faceless.txt").write_text(repr(1 - seen / len(faces.times)))

    folder = cache.entry("tracked", [kind, file_digest(path), tracker.name, seconds], track)
    faceless = float((folder / "faceless.txt").read_text())
    motion = Motion.of(read_motion(folder / "track.csv", seconds=seconds, generated=True))
    notes = {NO_FACE: "Videos have frames in which no face was found."} if faceless else {}
    return replace(motion, valid=motion.valid & (faceless < 1), notes=notes, faceless=faceless)
