"""The face trackers: MediaPipe's Face Landmarker, and OpenFace's FeatureExtraction."""

import os
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import metadata, util
from pathlib import Path

import numpy as np
import pandas as pd

from biasaudit.core import cache
from biasaudit.core.clock import FPS
from biasaudit.core.errors import InputError
from biasaudit.core.files import file_digest, needing_space
from biasaudit.corpus.videos.decoding import Picture, Unusable
from biasaudit.motion.layout import OPENFACE
from biasaudit.motion.timing import LOWEST_CONFIDENCE
from biasaudit.motion.vocabulary import ORDERS

MEDIAPIPE = "0.10.30"
"""Pinned, because release 1.5 sends usage data to its makers."""
MODEL_URL = (
    "https://storage.googleapis.com/mediapipe-models/face_landmarker/face_landmarker/float16/1/"
    "face_landmarker.task"
)
MODEL_SHA256 = "64184e229b263107bc2b804c6625db1341ff2bb731874b0bcc2fe6544e0bc9ff"
MOST_FACES = 4
OPENFACE_PROGRAM = "FeatureExtraction"
_starting = threading.Lock()
INSTALL = f'Install it with: pip install "mediapipe=={MEDIAPIPE}"'


@dataclass(frozen=True)
class Faces:
    """What a tracker saw in one video."""

    times: list[float]
    """Of every picture."""
    rows: pd.DataFrame
    """One for each face in each picture: its `picture`, `face_id` and channels, and its `x` and `size` as
    shares of the picture's width."""


@dataclass(frozen=True)
class Tracker:
    name: str
    """Trackers with one name give the same tracks."""
    track: Callable[[Iterable[Picture]], Faces]


def find_tracker(name: str | None = None, model: Path | None = None) -> Tracker:
    """The tracker of this name, or else MediaPipe where it is installed and OpenFace where it is not."""
    program = shutil.which(OPENFACE_PROGRAM)
    name = (name or ("openface" if program and not util.find_spec("mediapipe") else "mediapipe")).casefold()
    if name not in ("mediapipe", "openface"):
        raise InputError(f"There is no tracker {name!r}. Choose mediapipe or openface.")
    if name == "openface":
        if not program:
            raise InputError(f"OpenFace's {OPENFACE_PROGRAM} is not on the PATH. Add its folder to the PATH.")
        return Tracker(name, partial(_openface, program))
    if not util.find_spec("mediapipe"):
        raise InputError(f"Tracking faces needs the package mediapipe. {INSTALL}")
    if (version := metadata.version("mediapipe")) != MEDIAPIPE:
        raise InputError(
            f"mediapipe {version} is installed, not {MEDIAPIPE}. Others may send usage data. {INSTALL}"
        )
    if model and not model.is_file():
        raise InputError(f"The face model {model} is not a file. Give the path of face_landmarker.task.")
    model = model or fetch_model()
    return Tracker(f"mediapipe {file_digest(model)}", partial(_mediapipe, model))


def fetch_model() -> Path:
    """The face model in the cache. It is downloaded once, and checked by its hash every time."""
    import pooch

    place = cache.root() / "models" / "face_landmarker.task"
    try:
        return Path(pooch.retrieve(MODEL_URL, MODEL_SHA256, place.name, place.parent))
    except (OSError, ValueError) as error:
        fault = "its hash is wrong" if isinstance(error, ValueError) else type(error).__name__
        raise InputError(
            f"Cannot fetch the face model ({fault}). Download {MODEL_URL} to {place}."
        ) from error


def track_text(faces: Faces, order: Sequence[int], seconds: float | None) -> str:
    """A row for each face and picture, to the end of the audio. It is empty where the face was not seen."""
    times = [*faces.times, *np.arange(faces.times[-1] + 1 / FPS, seconds or 0, 1 / FPS)]
    rows = faces.rows.drop(columns=["x", "size"]).set_index(["face_id", "picture"])
    rows = rows.reindex(pd.MultiIndex.from_product([order, range(len(times))]))
    rows.insert(0, "face_id", np.repeat(range(len(order)), len(times)))
    rows.insert(0, "timestamp", [f"{time:.4f}" for time in times] * len(order))
    return str(rows.to_csv(index=False, float_format="%.6g", lineterminator="\n"))


def follow(places: list[np.ndarray], seen: list[np.ndarray]) -> list[int]:
    """The id of each face `seen`: that of the nearest of the `places` where faces last were, or a new one."""
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    ids = dict(zip(*linear_sum_assignment(cdist(seen, places)), strict=True)) if places and seen else {}
    for face, place in enumerate(seen):
        if ids.setdefault(face, len(places)) == len(places):
            places.append(place)
        places[ids[face]] = place
    return [int(ids[face]) for face in range(len(seen))]


def _mediapipe(model: Path, pictures: Iterable[Picture]) -> Faces:
    """Blendshapes and the head's angles. The landmarks serve only to tell the faces apart."""
    import mediapipe
    from scipy.spatial.transform import Rotation

    vision = mediapipe.tasks.vision
    options = vision.FaceLandmarkerOptions(
        base_options=mediapipe.tasks.BaseOptions(model_asset_buffer=model.read_bytes()),
        running_mode=vision.RunningMode.VIDEO,
        num_faces=MOST_FACES,
        output_face_blendshapes=True,
        output_facial_transformation_matrixes=True,
    )
    try:
        with _starting, _without_native_log():
            landmarker = vision.FaceLandmarker.create_from_options(options)
    except (RuntimeError, ValueError) as error:
        raise InputError(f"{model} is not a face model with blendshapes. Download {MODEL_URL}.") from error
    times: list[float] = []
    places: list[np.ndarray] = []
    rows = []
    with landmarker:
        for time, picture in pictures:
            image = mediapipe.Image(mediapipe.ImageFormat.SRGB, picture)
            found = landmarker.detect_for_video(image, round(1000 * time) + 1000)
            points = [np.array([(point.x, point.y) for point in face]) for face in found.face_landmarks]
            seen = [np.array([*face.mean(axis=0), np.ptp(face[:, 0])]) for face in points]
            for face, face_id in enumerate(follow(places, seen)):
                head = Rotation.from_matrix(found.facial_transformation_matrixes[face][:3, :3])
                weights = [shape.score for shape in found.face_blendshapes[face]]
                rows.append([len(times), face_id, *seen[face][[0, 2]], *weights, *head.as_euler("YXZ")])
            times.append(time)
    channels = [*ORDERS["mediapipe"][0], "headYaw", "headPitch", "headRoll"]
    return Faces(times, pd.DataFrame(rows, columns=["picture", "face_id", "x", "size", *channels]))


@contextmanager
def _without_native_log() -> Iterator[None]:
    """MediaPipe's start writes warnings about itself to standard error, which would bury the progress."""
    kept = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


def _openface(program: str, pictures: Iterable[Picture]) -> Faces:
    """OpenFace follows one face in an upright copy. The times are ours, since it assumes a constant rate."""
    with tempfile.TemporaryDirectory() as folder:
        video, table = Path(folder, "video.avi"), Path(folder, "video.csv")
        with needing_space(video):
            times = _write_video(video, pictures)
        command = [program, "-f", str(video), "-gaze", "-pose", "-aus", "-out_dir", folder]
        run = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
        )
        if run.returncode or not table.is_file():
            said = (run.stderr or run.stdout).strip()[-300:]
            raise Unusable(f"{OPENFACE_PROGRAM} gave no track (status {run.returncode}): {said}")
        columns = pd.read_csv(table, skipinitialspace=True)
    rows = pd.DataFrame(
        {"picture": columns["frame"].astype(int) - 1, "face_id": 0, "x": 0.5, "size": 1.0}
        | {name: columns[name] for name in OPENFACE.names if name in columns}
    )
    return Faces(times, rows[(columns["success"] > 0) & (columns["confidence"] >= LOWEST_CONFIDENCE)])


def _write_video(path: Path, pictures: Iterable[Picture]) -> list[float]:
    import av

    times: list[float] = []
    with av.open(str(path), "w") as file:
        stream = file.add_stream("mpeg4", rate=30, options={"qmin": "2", "qmax": "2"})
        for time, picture in pictures:
            if not times:
                stream.height, stream.width = picture.shape[:2]
            file.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
            times.append(time)
        if not times:
            raise Unusable("it has no pictures")
        file.mux(stream.encode())
    return times
