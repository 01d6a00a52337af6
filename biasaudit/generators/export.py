"""Generated motion as files in its own layout, which can be audited as a folder."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from biasaudit.core.errors import InputError, listing
from biasaudit.core.outputs import check_file, check_folder, write_file, write_folder
from biasaudit.core.progress import log, steps
from biasaudit.corpus.corpus import Corpus, Recording
from biasaudit.corpus.identities import Identity
from biasaudit.corpus.manifest import read_manifest
from biasaudit.generators.folder import DECLARATIONS_FILE, SCHEMA
from biasaudit.generators.generator import Caller, Generator, Utterance
from biasaudit.generators.loader import Spec, load
from biasaudit.generators.motion import Motion
from biasaudit.generators.source import RunOptions
from biasaudit.motion.greta import unplayed
from biasaudit.motion.layout_files import BESIDE, declare
from biasaudit.motion.left_out import left_out_text
from biasaudit.motion.reading import load_vertices, motion_files
from biasaudit.motion.units import Extremes
from biasaudit.motion.writing import (
    SUFFIXES,
    companions,
    is_for_greta,
    mesh_content,
    motion_content,
    motion_suffix,
)


def write_recording(
    generator: Spec,
    audio: Path,
    out: Path | None,
    options: RunOptions,
    speaking: Path | None = None,
    text: str | None = None,
    identity: Identity | None = None,
) -> tuple[Path, int]:
    """Animate an audio file as an audit with the same seed would. Returns the file and its frames."""
    check_track(out)
    caller = Caller(_generator(generator, options), options)
    utterance = Utterance.of_file(audio, caller.sample_rate, speaking)
    motion = caller.one(replace(utterance, text=text, identity=identity))
    if not motion.valid.any():
        raise InputError(
            f"{caller.generator.name} gave no motion for {audio}. {' '.join(motion.notes.values())}"
        )
    suffix = motion_suffix(motion.layout)
    out = out or Path(f"{audio.stem}.greta{suffix}" if is_for_greta(motion.layout) else audio.stem + suffix)
    if out.suffix.casefold() != suffix:
        raise InputError(
            f"The layout {motion.layout.name} is written as {suffix}. Give --out {out.stem}{suffix}."
        )
    for text in filter(None, [*motion.notes.values(), left_out_text(motion.left_out)]):
        log.warning("%s", text)
    for problem in Extremes(motion).problems():
        log.warning("The values were written as they are. %s", problem)
    write_file(out, _content(motion))
    if is_for_greta(motion.layout):
        log.info("%s", unplayed(motion))
    return out, int(np.flatnonzero(motion.valid)[-1]) + 1


def write_corpus(
    generator: Spec, corpus: Corpus | Path, out: Path, options: RunOptions, identity: Identity | None = None
) -> int:
    """Write a file for each recording with audio. Returns their number.

    `source.json` beside them keeps the generator's channels and training speakers, so that the folder is
    audited as the generator is.
    """
    corpus = check_tracks(out, corpus)
    corpus = corpus.with_identity(identity) if identity else corpus
    source = _generator(generator, options)
    trained_on = sorted(source.trained_on | source.seen_speakers(corpus))
    if _makes_meshes(source, options):
        voiced = [each for each in corpus.recordings if each.has_audio]
        made = _mesh_files(Caller(source, options, corpus.default_speech_model), voiced, out, trained_on)
        write_folder(out, made, outdated=[*BESIDE, *motion_files(out)[0].values()])
        return len(voiced)
    output = source.output(corpus, corpus.recordings, options)
    # Only a file for Greta has columns that are not the generator's.
    channels = {"channels": output.layout.names} if is_for_greta(output.layout) else {}
    tracked = {"tracked": True} if output.faceless else {}
    suffix, earlier = motion_suffix(output.layout), motion_files(out)[0].values()

    def files() -> Iterator[tuple[Path, str | bytes]]:
        for each in steps(output.recordings, "Writing tracks", len(output.recordings)):
            yield out / (each.id + suffix), motion_content(output.track(each), output.rate)
        yield from companions(out, output.layout).items()
        yield (
            out / DECLARATIONS_FILE,
            json.dumps({"schema": SCHEMA, **channels, **tracked, "trained_on": trained_on}, indent=1),
        )

    write_folder(out, files(), outdated=[*BESIDE, *earlier])
    if channels:
        log.info("%s", unplayed(min(map(output.track, output.recordings), key=lambda one: one.valid.all())))
    return len(output.recordings)


def check_track(out: Path | None) -> None:
    """Refuse a place that one track cannot be written to."""
    if out:
        if out.is_dir() or out.suffix.casefold() not in SUFFIXES:
            raise InputError(
                f"Cannot write a track to {out}. Give the name of a .csv, .npz, .bvh or .npy file."
            )
        check_file(out)


def check_tracks(out: Path, corpus: Corpus | Path) -> Corpus:
    """The corpus, unless its tracks would lie outside the folder, among others, or over another tool's."""
    if not isinstance(corpus, Corpus):
        corpus = read_manifest(corpus, attributes=())
    ids = [each.id for each in corpus.recordings if each.has_audio]
    if odd := [name for name in ids if Path(name).anchor or ".." in Path(name).parts]:
        raise InputError(f"These recording ids cannot name a file in {out}: {listing(odd)}. Rename them.")
    tracks = {
        name: path for name, path in motion_files(out)[0].items() if name in ids or path.suffix in SUFFIXES
    }
    if others := sorted(tracks.keys() - set(ids)):
        raise InputError(
            f"{out} already holds other tracks: {listing([tracks[name].name for name in others], 3)}. "
            "Choose an empty folder."
        )
    check_folder(out, [DECLARATIONS_FILE, *BESIDE, *tracks.values()])
    return corpus


def _content(motion: Motion) -> str | bytes:
    if motion.vertices is None:
        return motion_content(motion, motion.rate)
    return mesh_content(load_vertices(motion.vertices))


def _makes_meshes(source: Generator, options: RunOptions) -> bool:
    if isinstance(inner := getattr(source, "inner", None), Generator):
        return _makes_meshes(inner, options)
    return not source.bundled and declare(getattr(source, "layout_given", None) or options.layout).mesh


def _mesh_files(
    caller: Caller, recordings: Sequence[Recording], out: Path, trained_on: list[str]
) -> Iterator[tuple[Path, str | bytes]]:
    """Each mesh as it is made. A source's `output` would keep only its channels."""
    declared: dict[str, object] = {"schema": SCHEMA, "layout": "mesh", "trained_on": trained_on}
    motions = steps(caller.recordings(recordings), "Writing meshes", len(recordings))
    for recording, motion in zip(recordings, motions, strict=True):
        if motion.vertices is None:
            raise InputError(
                f"{caller.generator.name} gives no mesh for {recording.id}. Leave out --layout mesh."
            )
        declared["fps"] = motion.rate
        yield out / f"{recording.id}.npy", _content(motion)
    yield out / DECLARATIONS_FILE, json.dumps(declared, indent=1)


def _generator(spec: Spec, options: RunOptions) -> Generator:
    if not isinstance(source := load(spec, device=options.device), Generator):
        raise InputError(f"{spec} holds finished tracks, and cannot animate audio. Give a generator.")
    return source
