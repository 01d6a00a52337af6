"""Audio in the neutral voice as a folder of WAV files, for an engine that is run elsewhere."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

from biasaudit.core.errors import InputError, listing
from biasaudit.core.files import check_exists
from biasaudit.core.outputs import Content, check_folder, write_folder
from biasaudit.core.progress import steps
from biasaudit.corpus.manifest import AUDIO, read_manifest
from biasaudit.corpus.neutral_voices import sharing
from biasaudit.speech.audio import read_blocks, stored_rate
from biasaudit.speech.neutral.conversion import FULL_SCALE, converted
from biasaudit.speech.neutral.speaker import PIECE_SECONDS, Caveat, Speaker, estimate_speaker


def write_neutral(path: Path, out: Path) -> dict[str, Caveat | None]:
    """Convert an audio file, a folder of them or a manifest. Returns each recording's caveat, by its id.

    One speaker's short recordings share one estimate of the voice. Each keeps its length and its sample rate.
    """
    if (
        path.is_dir()
        and out.resolve().is_relative_to(path.resolve())
        and not (path / "manifest.csv").exists()
    ):
        raise InputError(f"{out} would become part of the corpus {path}. Choose a place outside it.")
    speakers = _speakers(path)
    sources = {name: file for own in speakers for name, file in own.items()}
    if odd := [name for name in sources if Path(name).anchor or ".." in Path(name).parts]:
        raise InputError(f"These recording ids cannot name a file in {out}: {listing(odd)}. Rename them.")
    targets = {name: out / f"{name}.wav" for name in sources}
    if inputs := {*map(Path.resolve, targets.values())} & {*map(Path.resolve, sources.values())}:
        raise InputError(f"Writing to {out} would replace the input, {min(inputs)}. Choose another place.")
    check_folder(out, targets.values())
    caveats: dict[str, Caveat | None] = {}

    def files() -> Iterator[tuple[Path, Content]]:
        for own in steps(speakers, "Converting speakers", len(speakers)):
            rates = {name: stored_rate(file) for name, file in own.items()}
            for rate in sorted({*rates.values()}):
                alike = {name: file for name, file in own.items() if rates[name] == rate}
                speaker = estimate_speaker(
                    (block for file in alike.values() for block in _blocks(file, rate)), rate
                )
                for name, file in alike.items():
                    caveats[name] = speaker.caveat
                    yield targets[name], partial(_write, file, rate, speaker)

    write_folder(out, files())
    return caveats


def _speakers(path: Path) -> list[dict[str, Path]]:
    """The audio files that share each estimate of a voice, by the recordings' ids."""
    if path.suffix.casefold() in AUDIO and not path.is_dir():
        check_exists(path)
        return [{path.stem: path}]
    recordings = read_manifest(path, attributes=()).recordings
    if mute := [one.id for one in recordings if not one.audio_file]:
        raise InputError(f"{path} names no audio for {listing(mute)}. Fill that in, or remove those rows.")
    return [{one.id: one.audio_file for one in group if one.audio_file} for group in sharing(recordings)]


def _blocks(file: Path, rate: int) -> Iterator[np.ndarray]:
    """Blocks of some seconds at least. An MP3's own are too short to analyze."""
    held: list[np.ndarray] = []
    for block in read_blocks(file, rate):
        held.append(block)
        if sum(map(len, held)) >= PIECE_SECONDS * rate:
            yield np.concatenate(held)
            held = []
    if held:
        yield np.concatenate(held)


def _write(source: Path, rate: int, speaker: Speaker, target: Path) -> None:
    with (
        target.open("wb") as stream,
        soundfile.SoundFile(stream, "w", rate, 1, "PCM_16", format="WAV") as wav,
    ):
        for block in converted(_blocks(source, rate), rate, speaker):
            wav.write((block * FULL_SCALE).astype(np.int16))
