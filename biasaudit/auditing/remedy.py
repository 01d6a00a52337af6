"""Treatments in an audit: the treated output, and its gain beside its price."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from biasaudit.auditing import faces
from biasaudit.auditing.coverage import unread
from biasaudit.auditing.grouping import Grouping
from biasaudit.auditing.identity_swaps import Swaps
from biasaudit.auditing.measurements import Measurements
from biasaudit.auditing.memo import remember
from biasaudit.auditing.neutralizing import check_treatable, fit, set_aside
from biasaudit.auditing.pseudonyms import Pseudonyms
from biasaudit.auditing.remedy_results import PITCH, SWAP, Gain, Remedy, decide
from biasaudit.auditing.results import SourceAudit
from biasaudit.auditing.settings import AuditSettings
from biasaudit.auditing.sources import Wanted
from biasaudit.auditing.verdicts import judge
from biasaudit.core.clock import FPS, SAMPLE_RATE, SAMPLES_PER_FRAME
from biasaudit.core.errors import InputError
from biasaudit.core.progress import steps
from biasaudit.core.results import Estimate, NotApplicable
from biasaudit.corpus.corpus import Corpus, Recording
from biasaudit.generators.motion import Motion
from biasaudit.generators.neutral.stored import check_destination
from biasaudit.generators.neutral.student import Bands
from biasaudit.generators.neutral.treatments import VOICE, treatment_named
from biasaudit.generators.neutral.wrapper import TREATED, Neutralized, treated
from biasaudit.generators.source import Output, RunOptions, Source, collect
from biasaudit.measures.leakage.assessment import assess_windows
from biasaudit.measures.leakage.change import Scores, shift
from biasaudit.measures.leakage.results import Judgement, Leakage, Verdict
from biasaudit.measures.price import price
from biasaudit.measures.results import Price
from biasaudit.motion.track import Track
from biasaudit.speech.neutral.conversion import PITCH as NEUTRAL_PITCH
from biasaudit.speech.praat import PitchTrack

PITCH_RANGE, PITCH_FRAMES, PITCH_SECONDS = (60.0, 400.0), 100, 25
"""In Hz, the voiced frames that suffice for a speaker's median, and the most that is read of a recording."""
Judged = tuple[Judgement, Scores]


def check_wanted(generators: Sequence[Wanted], keep: Path | None) -> None:
    """Refuse before the long work what cannot be treated, or saved in the folder `keep`."""
    wanted = [each for _, each in generators if isinstance(each, str) or each.listens]
    if not wanted:
        raise InputError("--neutralize treats a generator. Name one with --generator.")
    if keep and len(wanted) > 1:
        raise InputError(
            f"A folder holds one treated generator, not {len(wanted)}. Save each in its own run."
        )
    if keep:
        check_destination(keep)
    names = {name or (each if isinstance(each, str) else each.name) for name, each in generators}
    if taken := sorted(names & {TREATED.format(name) for name in names}):
        raise InputError(f"{taken[0]!r} is the name of a treated generator. Give yours another name.")
    for each in wanted:
        if not isinstance(each, str):
            check_treatable(each)


def with_treated(outputs: Sequence[Output], corpus: Corpus, settings: AuditSettings) -> Iterator[Output]:
    """The outputs, with its treated one after that of each generator that the user named."""
    for output in outputs:
        yield output
        if output.source.gated and output.source.listens:
            yield _treated(output, corpus, settings)


def _treated(output: Output, corpus: Corpus, settings: AuditSettings) -> Output:
    generator, treatment = check_treatable(output.source), treatment_named(settings.treatment or VOICE)
    if treatment.name == VOICE:
        if encoder := output.encoder:  # A saved generator is to hear the features that it was audited with.
            settings = replace(settings, speech_model=encoder.model, speech_layer=encoder.layer)
        source = treated(generator, treatment, settings)
        made = _rerun(source, output, corpus, settings)
    else:
        aside = set_aside(generator, corpus, settings.seed)
        left = _among(output, {one.id for one in corpus.recordings} - {one.id for one in aside.recordings})
        if not (asked := _asked(left)):
            raise InputError(
                f"After some speech is set aside to treat {output.name}, none is left to audit it on. Add "
                "speakers that it was not trained on, or recordings of the one voice."
            )
        source = fit(generator, treatment, aside, settings)

        # The generator need not run again, and a random one is compared with the very same draw.
        def motion(one: Recording) -> Motion:
            assert source.fitted is not None
            return source.fitted(Bands.of(one.waveform(), one.speaking()), Motion(**vars(output.track(one))))

        evened = collect(source, ((one, motion(one)) for one in steps(asked, source.name, len(asked))))
        known = output.trained_on | set(aside.speakers)
        made = replace(left, source=source, track=evened.track, digest=evened.digest, trained_on=known)
    if settings.save_neutralized:
        source.save(settings.save_neutralized)
    return made


def _asked(output: Output) -> list[Recording]:
    return [*output.recordings, *(output.swapped.recordings if output.swapped else ())]


def _rerun(source: Source, like: Output, corpus: Corpus, settings: RunOptions) -> Output:
    """The source's output for the same recordings and changed voices as another's."""
    made = source.output(corpus, asked, settings) if (asked := _asked(like)) else Output(source, like.layout)
    made = replace(made, sample_rate=like.sample_rate)
    return replace(made, recordings=like.recordings, swapped=like.swapped, trained_on=like.trained_on)


def _among(output: Output, ids: Set[str]) -> Output:
    """The output for the recordings with these ids, and for changed voices that have or stem from one."""
    swapped = output.swapped
    if swapped:
        kept = tuple(pair for pair in swapped.twins if {pair.source.id, pair.high.id} & ids)
        swapped = replace(swapped, twins=kept)
    return replace(
        output, recordings=tuple(one for one in output.recordings if one.id in ids), swapped=swapped
    )


class Original(NamedTuple):
    """What a treated generator is held against."""

    source: Neutralized
    before: Output
    """The original's output for just the speech that the treated generator had."""
    swaps: Swaps
    """The original's own, which may hold more voices."""


def find_originals(swaps: Mapping[str, Swaps]) -> dict[str, Original]:
    """From each source's swaps, by the treated ones' names. An original is run if the audit lacks it."""
    return {
        name: _original(each.output.source, each, swaps.values())
        for name, each in swaps.items()
        if isinstance(each.output.source, Neutralized)
    }


def _original(source: Neutralized, treated: Swaps, others: Iterable[Swaps]) -> Original:
    after = treated.output
    for each in others:
        own = each.output
        alike = source.treats(own.source) and own.source.mesh_fit is source.mesh_fit
        if alike and {one.key for one in _asked(own)} >= {one.key for one in _asked(after)}:
            return Original(source, replace(own, recordings=after.recordings, swapped=after.swapped), each)
    reading = source.settled(treated.settings)
    settings = replace(treated.settings, layout=reading.layout, fps=reading.fps)
    inner = source.inner.model_copy(update={"mesh_fit": source.mesh_fit})
    before = _rerun(inner, after, treated.corpus, settings)
    return Original(source, before, replace(treated, output=before, settings=settings))


@dataclass(frozen=True)
class Remedies:
    """Holds each treated generator of an audit against its original."""

    corpus: Corpus
    grouping: Grouping
    measurements: Measurements
    names: Pseudonyms
    blocked: Set[str | None]
    """The sources with a blocking finding, whose passes do not count."""

    def of(
        self, audits: Sequence[SourceAudit], originals: Mapping[str, Original], swaps: Mapping[str, Swaps]
    ) -> Iterator[Remedy]:
        named = {each.name: each for each in audits}
        for name, original in originals.items():
            yield self._remedy(original, swaps[name], named[name], named.get(original.before.name))

    @property
    def _settings(self) -> AuditSettings:
        return self.measurements.settings

    def _remedy(
        self, original: Original, swaps: Swaps, audit: SourceAudit, earlier: SourceAudit | None
    ) -> Remedy:
        """`earlier` is the original's own audit, if it has one."""
        source, before, after = original.source, original.before, swaps.output
        groups, own_pitch, revoices = self.grouping.labels.group, None, source.treatment.revoices
        gains: list[Gain] = []
        verdicts: list[Verdict] = []
        if self.grouping.testable:
            gains += self._by_labels(before, audit)
            verdicts += [each.leakage.verdict for each in audit.attributes]
        else:
            groups = by_pitch([one for one in self.corpus.recordings if one.has_audio])
            if revoices:
                first, second = (self._by_pitch(each, groups) for each in (before, after))
                gains += _gain(PITCH, first, second)
                own_pitch = second[0]
                verdicts.append(own_pitch.verdict)
        if audit.swap:
            gains += _by_swap(original.swaps, swaps, counts=not revoices)
            if not revoices and (audit.swap.verdict == "leak" or not verdicts):
                verdicts.append(audit.swap.verdict)
        verdicts += [each.verdict for each in audit.identity_verdicts if each.verdict != "pass"]
        if after.name in self.blocked:
            verdicts.append("inconclusive")
        paid = self._price(before, after, groups, regenerated=source.fitted is None)
        outcome, reason = decide(gains, paid, verdicts)
        shown, telling = self._scenes(before, after), _telling(earlier) if earlier else []
        return Remedy(
            source=after.name,
            original=before.name,
            treatment=source.treatment,
            fitted_speakers=source.fitted_speakers,
            outcome=outcome,
            reason_code=reason,
            gains=tuple(gains),
            own_pitch=own_pitch,
            price=paid,
            faces=faces.player(shown, self.names, self.grouping.labels.group, telling=telling)
            if shown
            else None,
        )

    def _by_labels(self, before: Output, audit: SourceAudit) -> Iterator[Gain]:
        """On the same speakers, the original's figures are its own verdict's, and come from the cache."""
        untreated, _ = judge(
            before.windows(),
            self.grouping,
            self._settings,
            self.names,
            generated=True,
            unaudited=unread(before),
        )
        for new in audit.attributes:
            old = next(each for each in untreated if each.attribute == new.attribute)
            yield from _gain(new.attribute, (old.leakage, old.scores), (new.leakage, new.scores))

    def _by_pitch(self, output: Output, kinds: Mapping[str, str]) -> tuple[Leakage, Scores]:
        """On all speakers, since an audit without labels has asked only for those of the swap."""
        settings = self._settings
        unseen = [one for one in self.corpus.recordings if one.speaker in kinds.keys() - output.trained_on]
        if {one.id for one in unseen if one.has_audio} - {one.id for one in output.recordings}:
            output = output.source.output(self.corpus, unseen, settings)
        options = {"margin": settings.margin, "seed": settings.seed, "device": settings.device}
        found = remember(
            assess_windows, output.windows(), kinds, generated=True, unaudited=unread(output), **options
        )
        scores = {
            kind: {who: score for who, score in found.scores.items() if kinds[who] == kind}
            for kind in found.leakage.groups
        }
        return found.leakage, scores

    def _price(
        self, before: Output, after: Output, groups: Mapping[str, str], *, regenerated: bool
    ) -> Price | None:
        old, new = before.windows(), replace(after, layout=before.layout).windows()
        if not (len(old) and len(new)):
            return None
        letters = self.measurements.letters
        heard = None if isinstance(letters, NotApplicable) else letters
        return remember(price, old, new, self._settings.seed, heard, groups=groups, regenerated=regenerated)

    def _scenes(self, before: Output, after: Output) -> list[tuple[Recording, dict[str, Track]]]:
        labels = self.grouping.labels.group or dict.fromkeys(after.speakers, "")
        return [
            (recording, {"untreated": tracks[before.name], "treated": tracks[after.name]})
            for recording, tracks in faces.scenes([before, after], labels, self._settings.seed)
        ]


def _by_swap(original: Swaps, treated: Swaps, *, counts: bool) -> Iterator[Gain]:
    """Both figures are for the swap that still leaks, or else for the one that was gravest untreated."""
    left = treated.gravest
    name = left.identity if left.verdict and left.verdict.verdict == "leak" else original.gravest.identity
    before, (after, new, _) = original.of(name).output, treated.of(name)
    old = original.judge(replace(before, swapped=after.swapped), name)
    if old and new:
        for gain in _gain(SWAP, (old, {"": old.scores}), (new, {"": new.scores}), counts=counts):
            yield gain.model_copy(update={"identity": name})


def _telling(audit: SourceAudit) -> list[str]:
    """The channels in which a source's leak shows, the clearest first."""
    tests = [*audit.effects, *(audit.swap.changes if audit.swap else ())]
    return list(dict.fromkeys(each.channel for each in tests if each.holds))


def _gain(question: str, before: Judged, after: Judged, *, counts: bool = True) -> Iterator[Gain]:
    """Nothing, unless both could be tested."""
    (old, old_scores), (new, new_scores) = before, after
    change = shift(old_scores, new_scores)
    if change and old.balanced_accuracy is not None and new.balanced_accuracy is not None:
        yield Gain(
            question=question,
            chance=new.chance,
            accuracies=(old.balanced_accuracy, new.balanced_accuracy),
            verdicts=(old.verdict, new.verdict),
            change=Estimate(value=change.value, interval=change.interval),
            units=change.speakers,
            counts=counts,
        )


def by_pitch(recordings: Sequence[Recording]) -> dict[str, str]:
    """Whether each speaker's median pitch is "high" or "low". One who has no pitch is absent."""
    pitches: dict[str, list[float]] = {}
    for one in recordings:
        own = pitches.setdefault(one.speaker, [])
        if len(own) < PITCH_FRAMES and (speaking := one.speaking()).sum() >= FPS // 2:
            sound = one.waveform()[speaking.argmax() * SAMPLES_PER_FRAME :][: PITCH_SECONDS * SAMPLE_RATE]
            own.extend(PitchTrack(sound, *PITCH_RANGE, 1 / FPS).voiced)
    return {who: "high" if np.median(own) > NEUTRAL_PITCH else "low" for who, own in pitches.items() if own}
