"""A folder of motion files that any tool made, each named for its recording."""

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from biasaudit.core.clock import FPS
from biasaudit.core.errors import InputError, listing, raise_problems
from biasaudit.core.progress import steps
from biasaudit.core.stored_json import parse_versioned
from biasaudit.core.tables import read_text
from biasaudit.corpus.corpus import Corpus, Recording
from biasaudit.corpus.identities import Identity
from biasaudit.corpus.swap_folder import swapped_rate
from biasaudit.corpus.swapped import PREFIX
from biasaudit.generators.declarations import read_declarations
from biasaudit.generators.motion import Motion, read_output
from biasaudit.generators.naming import is_video, names_any, output_files, tracks_by_name
from biasaudit.generators.source import Output, RunOptions, Source, collect
from biasaudit.generators.video import read_video
from biasaudit.motion.layout import Layout
from biasaudit.motion.layout_files import layout_in

DECLARATIONS_FILE = "source.json"
SCHEMA = 1
KEYS = ("schema", "name", "fps", "channels", "layout", "trained_on", "trained_on_audio", "tracked")


class Folder(Source):
    """Finished tracks, at the rate and on the channels that an optional `source.json` declares."""

    kind = "folder"

    path: Path
    fps: float | None = None
    channels: tuple[str, ...] | None = None
    layout_given: str | Layout | None = None

    def output(self, corpus: Corpus, recordings: Sequence[Recording], options: RunOptions) -> Output:
        ids = {each.id for each in (*corpus.recordings, *recordings)} | corpus.beyond_cap
        found = {
            identity: self.files_of(identity, ids) for identity in {each.identity for each in recordings}
        }
        files = {each: paths for each in recordings if (paths := found[each.identity].get(each.id))}
        if not files:
            raise self._nothing_for(recordings)
        tracked = {each for each in found if each and _declared(self._place(each)).get("tracked")}
        motions = (
            (each, replace(motion, faceless=1 - motion.valid.mean()) if each.identity in tracked else motion)
            for each, motion in self._motions(files, options)
        )
        output = collect(self, motions)
        portraits = {each.columns.get("portrait") for each in files if each.original is None}
        if output.faceless and not any(found) and (len(portraits) > 1 or not all(portraits)):
            output = replace(output, faces="own")
        named = {paths[0] for tracks in found.values() for paths in tracks.values()}
        suffixes = {_suffix(paths[0]) for paths in files.values()}
        extra = [
            name
            for identity in found
            for name, path in output_files(self._place(identity))[0].items()
            # Under identities, one run reads the recordings and another the changed voices.
            if path not in named and _suffix(path) in suffixes and not (identity and PREFIX in name)
        ]
        missing = (each.id for each in recordings if each not in files)
        output = output.noting("missing-tracks", "Recordings without a file were left out.", missing)
        return output.noting(
            "extra-tracks", "Files named for no recording in the corpus were not read.", extra
        )

    def files_of(self, identity: Identity | None, ids: Set[str]) -> dict[str, list[Path]]:
        """An identity's files for each of these recordings that has any. The track comes first."""
        return tracks_by_name(self._place(identity), ids)

    def may_have(self, ids: Set[str]) -> bool:
        return names_any(self.path, ids)

    def check_takes(self, identity: Identity | None) -> None:
        if identity and not output_files(self._place(identity))[0]:
            raise InputError(
                f"{self.path} has no tracks for the identity {identity.name}. Put each identity's tracks in "
                f"a subfolder of its name, such as {self._place(identity)}."
            )

    def _place(self, identity: Identity | None) -> Path:
        return self.path / identity.name if identity else self.path

    def _nothing_for(self, recordings: Sequence[Recording]) -> InputError:
        tracks = self.tracks()
        if any(PREFIX in name for name in tracks):
            return InputError(
                f"{self._place(recordings[0].identity)} has no output for the voices that `swap` makes of "
                "this corpus. Give the corpus that `swap` was given, or run `swap` and the generator again."
            )
        suffix = next(iter(tracks.values())).suffix
        return InputError(
            f"{self.path} has no file for any of the {len(recordings)} recordings to audit. It needs "
            f"{listing([each.key + suffix for each in recordings], 3)}, and has "
            f"{listing([name + suffix for name in tracks], 3)}. Name them as the manifest's recordings."
        )

    def tracks(self) -> dict[str, Path]:
        """The files of the commonest kind, by name. The others may be settings or logs."""
        files = output_files(self.path)[0]
        counts = Counter(map(_suffix, files.values()))
        commonest = max(counts, key=lambda suffix: (counts[suffix], suffix not in (".txt", ".json")))
        return {name: path for name, path in files.items() if _suffix(path) == commonest}

    def read(
        self, path: Path, seconds: float | None, options: RunOptions, doubles: Sequence[Path] = ()
    ) -> Motion | InputError:
        """One file's motion, or why it cannot be read."""
        layout = self.layout_given or layout_in(self.path) or (None if self.channels else options.layout)
        try:
            if is_video(path):
                return read_video(path, seconds)
            return read_output(
                path, seconds, layout, options.fps, doubles, channels=self.channels, force_fps=self.fps
            )
        except InputError as error:
            return error

    def _motions(
        self, files: dict[Recording, list[Path]], options: RunOptions
    ) -> Iterator[tuple[Recording, Motion]]:
        results = Parallel(n_jobs=-1, prefer="threads", return_as="generator")(
            delayed(self.read)(path, each.frames / FPS or None, options, doubles)
            for each, (path, *doubles) in files.items()
        )
        problems = []
        try:
            for each, result in zip(files, steps(results, self.name, len(files)), strict=True):
                if isinstance(result, InputError):
                    problems.append(str(result))
                else:
                    yield each, result
        finally:  # After an error, joblib would warn of the files that were read in vain.
            with warnings.catch_warnings(action="ignore"):
                results.close()
        raise_problems(str(self.path), problems)


def load_folder(folder: Path) -> Folder:
    if not (files := output_files(folder)[0]):
        found = listing([path.name for path in sorted(folder.iterdir())], 3) or "nothing"
        raise InputError(
            f"{folder} holds neither motion files nor a model that train finished. It holds {found}. "
            "Give a folder with a file for each recording, such as <recording>.csv, .npz or .bvh."
        )
    declared = _declared(folder) | {"sample_rate": swapped_rate(folder, files)}
    if audio := declared.get("trained_on_audio"):
        declared["trained_on_audio"] = [folder / str(each) for each in np.atleast_1d(audio)]
    if isinstance(layout := declared.get("layout"), str) and (folder / layout).is_file():
        declared["layout"] = folder / layout
    return Folder(path=folder, **read_declarations(SimpleNamespace(**declared), folder.resolve().name))


def _suffix(path: Path) -> str:
    return "folder" if path.is_dir() else path.suffix.casefold()


def _declared(folder: Path) -> dict[str, Any]:
    path = folder / DECLARATIONS_FILE
    if not path.exists():
        return {}
    declared = parse_versioned(read_text(path), path, "schema", SCHEMA, "Mend or delete it.")
    if declared.keys() - set(KEYS) or str(declared.get("schema", SCHEMA)) != str(SCHEMA):
        raise InputError(f"{path} must have schema {SCHEMA}, and no keys but {', '.join(KEYS)}.")
    return declared
