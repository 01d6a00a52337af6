"""Generators that are programs: `command:PROGRAM ARGS`. They read WAV files and write motion files."""

import math
import os
import re
import shlex
import shutil
import signal
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from biasaudit.core import cache
from biasaudit.core.errors import InputError, listing
from biasaudit.core.files import files_under, needing_space
from biasaudit.core.progress import duration, log, steps
from biasaudit.corpus.identities import Identity
from biasaudit.generators.failures import GeneratorError
from biasaudit.generators.generator import Caller, Generator, Utterance
from biasaudit.generators.motion import Motion, read_output
from biasaudit.generators.naming import is_video, tracks_by_name
from biasaudit.generators.placeholders import check_form, check_known, fill, placeholders
from biasaudit.generators.programs import Runner, runner
from biasaudit.generators.source import RunOptions
from biasaudit.generators.video import read_video
from biasaudit.motion.outputs import Malformed, NotFinite
from biasaudit.speech.audio import wav_bytes

PREFIX = "command:"
SCRIPTS = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".r", ".jl", ".rb", ".pl", ".lua", ".jar", ".dll")
SHELL_SYNTAX = re.compile(r"[|;<]|&&|\|\||\d?>.*")
BATCH_SYNTAX = re.compile(r'[&|<>^%"\n]')
"""Windows runs a .bat or .cmd file through its shell, which would act on these."""
STEM_LENGTH = 20
SECONDS_TO_START, TIMES_THE_AUDIO = 600, 10
"""Without `--timeout`, a run may take this long over its next output."""
SECONDS_BETWEEN_LOOKS, SECONDS_BETWEEN_LINES = 0.25, 60


@dataclass(frozen=True)
class _Clip:
    label: str
    stem: str
    """The name of its files."""
    seconds: float


class Command(Generator):
    """One run for each recording, or with `{audio_dir}` one run for all that have the same identity."""

    seeded: bool = False
    program: str
    """The first argument as the PATH finds it. Windows cannot start `npx`, only `npx.cmd`."""
    arguments: tuple[str, ...]
    folder: Path
    """Where it runs."""

    @property
    def _used(self) -> dict[str, str]:
        return placeholders(self.arguments)

    @property
    def _suffix(self) -> str:
        """That of the tracks, if the command line gives it."""
        used = self._used
        return (used["out"] or "csv") if "out" in used else used["out_dir"]

    def identity(self) -> object:
        """With the size and times of every file that the command line names, such as a script or weights."""
        words = [self.program, *self.arguments, *(word.partition("=")[2] for word in self.arguments)]
        found = [path.stat() for path in filter(os.path.isfile, map(self.folder.joinpath, words))]
        files = [(each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in found]
        return [self.arguments, str(self.folder), files]

    def check_takes(self, identity: Identity | None) -> None:
        check_known(self.name, self._used, identity)
        if identity and self.program.casefold().endswith((".bat", ".cmd")):
            values = [value for name, value in identity.given.items() if name in self._used]
            if odd := next(filter(BATCH_SYNTAX.search, values), None):
                raise InputError(
                    f"{self.program} is run by a shell, which would change {odd!r} of the identity "
                    f"{identity.name}. Rename that, or name the program that the batch file starts."
                )

    def animate(self, utterances: Iterable[Utterance], caller: Caller) -> Iterator[Motion]:
        with runner() as running:
            for identity, together in self._runs(utterances):
                self.check_takes(identity)
                with TemporaryDirectory(dir=running.folder, ignore_cleanup_errors=True) as name:
                    work = Path(name)
                    with needing_space(work):
                        clips = self._write(together, work)
                    arguments = fill(self.arguments[1:], self._values(work, clips[0].stem, identity))
                    said = self._run(running, arguments, work / "out", clips, caller.options.timeout)
                    yield from self._read(work / "out", clips, said, caller.options)

    def run_size(self, count: int, jobs: int) -> int:
        return max(math.ceil(count / jobs), 1) if "audio_dir" in self._used else 1

    def _runs(self, utterances: Iterable[Utterance]) -> Iterable[tuple[Identity | None, Iterable[Utterance]]]:
        if "audio_dir" in self._used:
            return groupby(utterances, key=lambda each: each.identity)
        return ((each.identity, [each]) for each in utterances)

    def _write(self, utterances: Iterable[Utterance], work: Path) -> list[_Clip]:
        """Files that are named by their samples alone. Audio that would clip is turned down."""
        for folder in ("audio", "text", "out"):
            (work / folder).mkdir()
        clips, copies, wants_text = [], Counter[str](), self._used.keys() & {"text", "text_dir"}
        for each in utterances:
            scaled = each.waveform * (32768 / np.abs(each.waveform).max(initial=1))
            samples = scaled.round().clip(max=32767).astype(np.int16)
            copies[sound := cache.digest(samples)] += 1
            stem = cache.digest(sound, copies[sound])[:STEM_LENGTH]
            (work / "audio" / f"{stem}.wav").write_bytes(wav_bytes(samples, each.sample_rate))
            if wants_text:
                if each.text is None:
                    raise InputError(
                        f"The generator {self.name} takes a transcript, and {each.label} has none. "
                        "Write the words in the manifest's column `text`, or for one file give --text."
                    )
                (work / "text" / f"{stem}.txt").write_bytes(each.text.encode())
            clips.append(_Clip(each.label, stem, each.seconds))
        return clips

    def _values(self, work: Path, stem: str, identity: Identity | None) -> dict[str, str]:
        """What each placeholder stands for."""
        values = dict(identity.given) if identity else {}
        for name, suffix in {"audio": "wav", "text": "txt", "out": self._suffix}.items():
            values |= {name: str(work / name / f"{stem}.{suffix}"), f"{name}_dir": str(work / name)}
        return values

    def _run(
        self, running: Runner, arguments: list[str], out: Path, clips: Sequence[_Clip], timeout: float | None
    ) -> str:
        """Run the program to its end. Returns its last words, for any error about what it wrote."""
        patience = timeout or SECONDS_TO_START + TIMES_THE_AUDIO * sum(clip.seconds for clip in clips)
        try:
            running.start([self.program, *arguments], self.folder)
            for _ in steps(self._outputs(running, out, clips, patience), f"Running {self.name}", len(clips)):
                pass
            status, said = running.status(0), running.last_words()
        except OSError as error:
            raise self._failure(clips, f"{self.arguments[0]} cannot be started: {error.strerror}.") from None
        if status == 0:
            return said
        raise self._failure(_waiting(clips, out) or clips, _ending(status, patience), said)

    def _outputs(self, running: Runner, out: Path, clips: Sequence[_Clip], patience: float) -> Iterator[None]:
        """Yield for each new output, until the program ends or has written none for `patience` seconds."""
        count, latest = 0, time.monotonic()
        told = latest
        while running.status(SECONDS_BETWEEN_LOOKS) is None:
            now, found = time.monotonic(), len(clips) - len(_waiting(clips, out))
            if found > count:
                yield from [None] * (found - count)
                count, latest, told = found, now, now
            elif now - latest > patience:
                return
            elif now - told > SECONDS_BETWEEN_LINES:
                told, spans = now, map(duration, (now - latest, patience))
                log.info("%s: no output for %s. It is stopped after %s.", self.name, *spans)

    def _read(self, out: Path, clips: Sequence[_Clip], said: str, options: RunOptions) -> Iterator[Motion]:
        stems, for_all = [clip.stem for clip in clips], "audio_dir" in self._used
        try:
            tracks = tracks_by_name(out, stems, self._suffix, alone=not for_all)
        except InputError as error:
            raise self._failure(clips, str(error).replace(str(out), "its output folder")) from None
        if missing := [clip for clip in clips if clip.stem not in tracks]:
            taken = {path for paths in tracks.values() for path in paths}
            others = [path.relative_to(out).as_posix() for path in files_under(out) if path not in taken]
            place = "to {out}" if "out" in self._used else "in {out_dir}"
            if for_all:
                place += ", with the stem of its WAV file in its name or its folder's"
            instead = f" It wrote {listing(others, 3)}." if others else ""
            raise self._failure(missing, f"it wrote no output. Write each track {place}.{instead}", said)
        for clip in clips:
            path, *beside = tracks[clip.stem]
            try:
                if is_video(path):
                    motion = read_video(path, clip.seconds)
                else:
                    motion = read_output(path, clip.seconds, options.layout, options.fps, beside)
            except InputError as error:
                problem = str(error).replace(str(path), "its output")
                raise self._failure([clip], problem, said) from Malformed(problem)
            if "track-gaps" in motion.notes:
                problem = "its output has NaN, empty cells or failed rows. Give a number in every frame."
                raise self._failure([clip], problem, said) from NotFinite(problem)
            yield motion.in_memory()

    def _failure(self, clips: Sequence[_Clip], *lines: str) -> GeneratorError:
        if odd := next(filter(SHELL_SYNTAX.fullmatch, self.arguments), None):
            lines += (f"There is no shell, so {odd} was passed as an argument. Put such steps in a script.",)
        labels = listing([clip.label for clip in clips], 3)
        return GeneratorError(f"The generator {self.name} failed on {labels}: " + "\n".join(lines))


def load_command(spec: str) -> Command:
    """The generator that `command:PROGRAM ARGS` stands for. Arguments are quoted as in a POSIX shell."""
    line = spec.removeprefix(PREFIX)
    try:
        words = shlex.split(line.replace("\\", "\\\\") if os.name == "nt" else line)
    except ValueError as error:
        raise InputError(f"Cannot read {spec!r}: {error}. Quote its arguments as in a shell.") from None
    words = [str(Path.home()) + word[1:] if word.startswith("~/") else word for word in words]
    check_form(spec, placeholders(words))
    if not (program := shutil.which(words[0])):
        problem = "is not executable" if os.path.exists(words[0]) else "was not found"  # noqa: PTH110
        raise InputError(
            f"The program {words[0]} {problem}. Give one that is on the PATH, or its path. There is no "
            "shell: put a script's interpreter first, and set a variable with `env NAME=VALUE PROGRAM`."
        )
    script = next((word for word in words if word.casefold().endswith(SCRIPTS)), words[0])
    return Command(name=Path(script).stem, program=program, arguments=tuple(words), folder=Path.cwd())


def _waiting(clips: Sequence[_Clip], out: Path) -> list[_Clip]:
    """Those for which no file has been begun."""
    written = " ".join(name for _, folders, files in os.walk(out) for name in (*folders, *files))
    begun = set(re.findall(rf"(?<![0-9a-f])[0-9a-f]{{{STEM_LENGTH}}}", written))
    return [clip for clip in clips if clip.stem not in begun]


def _ending(status: int | None, patience: float) -> str:
    if status is None:
        return (
            f"it timed out, after {patience:g} s with no new output, and was stopped. "
            "If it is only slow, give more seconds with --timeout."
        )
    if status > 0:
        return f"it exited with status {status}."
    return f"it was ended by signal {-status} ({signal.strsignal(-status)}), as in a crash or out of memory."
