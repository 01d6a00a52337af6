"""Tests of a generator against the protocol."""

import textwrap
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from biasaudit.core.errors import InputError, listing
from biasaudit.core.progress import steps
from biasaudit.core.results import Frozen
from biasaudit.corpus.identities import Identity, one_identity
from biasaudit.generators.failures import GeneratorError
from biasaudit.generators.folder import Folder
from biasaudit.generators.generator import Caller, Generator, Utterance
from biasaudit.generators.loader import Spec, load
from biasaudit.generators.motion import Motion, same_motion
from biasaudit.generators.source import RunOptions
from biasaudit.generators.voice import silence, voice
from biasaudit.motion.left_out import left_out_text
from biasaudit.motion.outputs import Malformed, NotFinite
from biasaudit.motion.reading import load_vertices
from biasaudit.motion.units import Extremes

Status = Literal["ok", "warning", "failed", "skipped"]
Outcome = tuple[Status, str]
CHECKS = ("runs", "shape", "finite", "units", "repeatable", "batch", "silence", "short", "long")
NO_DATA = "No frame has data. A video must show a face that the tracker can find."
CALLED = "Its one argument has waveform, frames, speaking, features, rng, text and identity."


class Check(Frozen):
    """One test. Unless it is ok, `message` says what was seen and how to mend it."""

    name: str
    status: Status
    message: str


class CheckReport(Frozen):
    """The outcome of `check`. It is true when nothing failed, so `assert check(generator)` is a test."""

    generator: str
    checks: tuple[Check, ...]

    @property
    def failures(self) -> tuple[Check, ...]:
        """The checks that failed."""
        return tuple(each for each in self.checks if each.status == "failed")

    @property
    def passed(self) -> bool:
        """Whether no check failed. Warnings do not count."""
        return not self.failures

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        lines = [
            f"{each.status:<9}{each.name:<12}{textwrap.indent(each.message, ' ' * 21).lstrip()}"
            for each in self.checks
        ]
        failed = ", ".join(each.name for each in self.failures)
        return "\n".join([*lines, f"{self.generator} " + (f"fails: {failed}." if failed else "passes.")])

    __repr__ = __str__


def check(generator: Spec, *, identities: Path | str | None = None, **options: Any) -> CheckReport:
    """Try a generator on synthetic speech, or read every file of a folder of tracks.

    This says whether it can be audited, and nothing about its fairness or quality. The `options` are
    `seed`, `device`, `speech_model`, `speech_layer`, `timeout`, `layout` and `fps`, as in `audit`.
    With `identities`, it animates the first of that table.
    """
    run = RunOptions(**options)
    source = load(generator, device=run.device)
    identity = one_identity(identities)
    source.check_takes(identity)
    if isinstance(source, Folder):
        outcomes = dict(_folder_checks(source, run))
    elif isinstance(source, Generator):
        batches = bool(getattr(source, "batch_size", None))
        outcomes = {
            name: ("skipped", "Mend the failure above first.")
            for name in CHECKS
            if name != "batch" or batches
        }
        outcomes |= _generator_checks(Caller(source, run), batches, identity)
    else:
        raise InputError(f"{source.name} cannot animate speech, so there is nothing to check. Audit it.")
    checks = (Check(name=name, status=status, message=text) for name, (status, text) in outcomes.items())
    return CheckReport(generator=source.name, checks=tuple(checks))


def _generator_checks(
    caller: Caller, batches: bool, identity: Identity | None
) -> Iterator[tuple[str, Outcome]]:
    """A later outcome of a check replaces an earlier one."""
    utterances = [voice("5.3 s of a low voice", 5.31, 110), voice("8 s of a high voice", 8, 220)]
    utterances = [replace(each, identity=identity) for each in utterances]
    yield "runs", ("ok", "Animates a low and a high synthetic voice.")
    try:
        motions = [caller.one(utterance) for utterance in utterances]
    except GeneratorError as error:
        if isinstance(error.__cause__, NotFinite):
            yield "shape", ("ok", "Fits the speech.")
            yield "finite", ("failed", str(error))
        elif isinstance(error.__cause__, Malformed):
            yield "shape", ("failed", str(error))
        else:
            yield "runs", ("failed", f"{error}\n{CALLED}" if caller.generator.seeded else str(error))
        return
    yield "shape", _shape(motions)
    yield "finite", ("ok", "No NaN or infinity.")
    yield "repeatable", (repeatable := _repeatable(caller, utterances[0], motions[0]))
    if batches:
        yield "batch", _batch(caller, utterances, motions if repeatable[0] == "ok" else None)
    trials = {
        "silence": (silence("3 s of silence", 3), "Samples may all be 0, and no frame speaking."),
        "short": (
            voice("0.13 s of speech", 0.13, 150),
            "Pad short audio, then cut the output to its length.",
        ),
        "long": (voice("60 s of speech", 60, 180), "Work through long audio in windows, and join them."),
    }
    for name, (utterance, remedy) in trials.items():
        try:
            motions.append(caller.one(replace(utterance, identity=identity)))
        except GeneratorError as error:
            yield name, ("failed", f"{error}\n{remedy}")
        else:
            if odd := _other_channels([motions[0], motions[-1]]):
                yield name, ("failed", f"On {utterance.label}: {odd}")
            elif not motions[-1].valid.any():
                yield name, ("failed", f"On {utterance.label}: {NO_DATA}")
            else:
                yield name, ("ok", f"Animates {utterance.label}.")
    yield "units", _units(Extremes(*motions))


def _other_channels(motions: list[Motion]) -> str:
    odd = sorted(set(motions[0].channels) ^ set(motions[1].channels))
    return f"{listing(odd)} come and go. Return the same channels for every recording." if odd else ""


def _channels(motion: Motion) -> str:
    seen = f"{len(motion.layout)} channels in the layout {motion.layout.name}."
    if motion.vertices is not None:
        seen = f"A mesh of {load_vertices(motion.vertices).shape[1]:,} vertices."
    return f"{seen}\n{left_out_text(motion.left_out)}".strip()


def _shape(motions: list[Motion]) -> Outcome:
    if odd := _other_channels(motions):
        return "failed", odd
    if not all(motion.valid.any() for motion in motions):
        return "failed", NO_DATA
    doubts = dict.fromkeys(text for motion in motions for text in motion.notes.values())
    return "warning" if doubts else "ok", "\n".join([_channels(motions[0]), *doubts])


def _units(extremes: Extremes) -> Outcome:
    if problems := extremes.problems():
        return "failed", "\n".join(problems)
    if extremes.aus_look_small:
        return "warning", "No AU passes 1. If they are scaled to 0-1, multiply them by 5."
    unknown = extremes.unchecked
    but = f" Not checked, as no layout gives their range: {listing(unknown)}." if unknown else ""
    return "ok", f"No value lies far outside its channel's usual range.{but}"


def _repeatable(caller: Caller, utterance: Utterance, before: Motion) -> Outcome:
    try:
        again = caller.one(utterance)
    except GeneratorError as error:
        return "failed", f"{error}\nIt worked the first time. Keep no state between calls."
    if odd := _other_channels([before, again]):
        return "failed", odd
    if same_motion(before, again):
        return "ok", "The same speech and seed give the same output."
    if not caller.generator.seeded:
        return "warning", (
            "The same speech gave other output. Verdicts hold, but their figures will vary from run to run,\n"
            "and --resume starts over. To avoid that, seed the program from each file's samples."
        )
    apart = f"values {np.abs(before.values - again.values).max():.3g} apart"
    return "failed", (
        f"The same speech and seed gave {'another mesh' if before.vertices is not None else apart}.\n"
        "Draw all randomness from speech.rng, and keep no state between calls. With torch, call\n"
        "model.eval() once and torch.manual_seed(int(speech.rng.integers(2**31))) in each call."
    )


def _batch(caller: Caller, utterances: list[Utterance], singly: list[Motion] | None) -> Outcome:
    try:
        together = list(caller.each(utterances))
    except GeneratorError as error:
        return "failed", f"{error}\nThe speeches of a batch differ in length."
    if singly is None:
        return "skipped", "Make it repeatable first."
    if all(map(same_motion, singly, together)):
        return "ok", "A batch gives what its recordings give alone."
    return "failed", (
        "A recording's output depends on the others in its batch. Mask the padding, use each speech's own\n"
        "rng, keep the order, and share no statistics across the batch (model.eval())."
    )


def _folder_checks(source: Folder, options: RunOptions) -> Iterator[tuple[str, Outcome]]:
    files = source.tracks()
    problems, extremes = [], []
    examples: dict[tuple[str, ...], str] = {}
    for path in steps(files.values(), source.name, len(files)):
        if isinstance(motion := source.read(path, None, options), InputError):
            problems.append(str(motion))
            continue
        examples.setdefault(motion.channels, path.name)
        extremes.append(replace(motion, values=np.stack([motion.values.min(0), motion.values.max(0)])))
    if problems:
        yield "files", ("failed", "\n".join([f"{len(problems)} cannot be read, such as:", *problems[:5]]))
    else:
        yield "files", ("ok", f"All {len(files)} can be read.")
    if len(examples) > 1:
        seen = listing([f"{name} has {len(channels)}" for channels, name in examples.items()])
        yield "shape", ("failed", f"The files differ in their channels: {seen}. Give all the same.")
    elif examples:
        yield "shape", ("ok", _channels(extremes[0]))
    if extremes:
        yield "units", _units(Extremes(*extremes))
