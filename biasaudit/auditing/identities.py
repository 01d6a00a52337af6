"""Identities in an audit: the speech that they all get, and their verdict."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import product, zip_longest
from typing import Any, NamedTuple

import numpy as np

from biasaudit.auditing import coverage, faces, swap
from biasaudit.auditing.memo import remember
from biasaudit.auditing.playback import Faces
from biasaudit.auditing.pseudonyms import Pseudonyms
from biasaudit.auditing.settings import AuditSettings
from biasaudit.auditing.tracking import faceless_by_group
from biasaudit.core import cache
from biasaudit.core.clock import FPS
from biasaudit.core.errors import InputError, counted, listing
from biasaudit.core.progress import log
from biasaudit.corpus.corpus import Corpus, Recording
from biasaudit.corpus.identities import Identity
from biasaudit.corpus.swapped import SECONDS, UNSEEDED_SECONDS
from biasaudit.corpus.windows import cut
from biasaudit.generators.folder import Folder
from biasaudit.generators.generator import Caller, Generator
from biasaudit.generators.motion import same_motion
from biasaudit.generators.source import Output, Source
from biasaudit.generators.video import at_rest, portrait_of
from biasaudit.measures.identities.assessment import assess_identities
from biasaudit.measures.identities.known import fewest_utterances
from biasaudit.measures.identities.results import IdentityVerdict
from biasaudit.measures.leakage.assessment import MOST_GROUPS
from biasaudit.measures.leakage.results import GRAVITY
from biasaudit.motion.track import Track
from biasaudit.motion.windows import Windows

TIMES_THE_SWAP = 1.5
"""The audio that all identities animate together, over that of the swap's two voices."""
SECONDS_IF_NOISY = 4 * UNSEEDED_SECONDS
"""Their total after a second round, for a generator whose noise leaves the first one open."""
MOST_PLAYED = 8


class Plan(NamedTuple):
    """The utterances that every identity gets."""

    first: list[Recording]
    larger: list[Recording]
    """Those and more, for a second round if the first leaves the verdict open."""
    repeats: int = 1
    """How often a random generator then animates each, where the corpus is too small to average its noise."""


def check_identities(settings: AuditSettings, generators: int) -> None:
    """Refuse identities that no generator gets, or that have no groups to compare."""
    if settings.identities and not generators:
        raise InputError("Identities are given to generators, and there is none. Name a --generator.")
    for attribute in settings.attributes if settings.identities else ():
        groups = sorted({each.labels[attribute] for each in settings.identities})
        if not 2 <= len(groups) <= MOST_GROUPS:
            raise InputError(
                f"The identities' {attribute} has {counted(len(groups), 'group')}: {listing(groups)}. "
                f"A test takes from 2 to {MOST_GROUPS}. Add identities, or mend the labels."
            )


def announce(source: Source, corpus: Corpus, trained_on: Collection[str], settings: AuditSettings) -> None:
    """Say how much work the identities take, before any of it."""
    count, plan = len(settings.identities), _plan(source, corpus, trained_on, settings)
    first, most = len(plan.first), len(plan.larger) * plan.repeats
    log.info("%s: %d identities on %d utterances take %d runs", source.name, count, first, count * first)
    if most > first:
        log.info("If that leaves the verdict open, they take up to %d more.", count * (most - first) + 2)
    if pairs := len(swap.takes_for(source, corpus, trained_on)):
        log.info(
            "The voice swap takes its own %d runs again for each of up to two identities that seem to react, "
            "and up to %d to find those.",
            2 * pairs,
            4 * count,
        )


def judge_identities(
    output: Output, corpus: Corpus, settings: AuditSettings, names: Pseudonyms
) -> dict[str, Any]:
    """The fields of a `SourceAudit` on its identities. Of several attributes, the gravest verdict leads."""
    if not (settings.identities and output.source.generated):
        return {}
    # Meshes are reduced to channels anew, since the corpus's own run may have seen only one identity.
    source = output.source.model_copy(update={"mesh_fit": None})
    plan = _plan(source, corpus, output.trained_on, settings)

    def animated(by: Source, what: str, utterances: Sequence[Recording]) -> Output:
        asked = [each.with_identity(identity) for identity in settings.identities for each in utterances]
        return again(by, what, corpus, asked, settings)

    made, utterances = animated(source, "each identity", plan.first), plan.first
    verdicts = _verdicts(made, utterances, settings)
    if any(map(_is_open, verdicts)) and (more := _second_round(source, plan, corpus, settings)):
        made, utterances = made.joined(animated(made.source, "again", more)), [*utterances, *more]
        verdicts = _verdicts(made, utterances, settings)
    leading, *others = sorted(verdicts, key=lambda each: GRAVITY.index(each.verdict))
    return {
        "identity": settings.identities[0].name,
        "identities": leading,
        "other_identities": tuple(others),
        "faceless_identities": faceless_by_group(
            made, lambda each: each.identity.labels[leading.attribute] if each.identity else None
        ),
        "identity_faces": _player(made, utterances, settings.identities, leading, names),
    }


def _plan(source: Source, corpus: Corpus, trained_on: Collection[str], settings: AuditSettings) -> Plan:
    identities, turns = settings.identities, _in_turns(_usable(source, corpus, trained_on, settings))
    groups = max(len({each.labels[name] for each in identities}) for name in settings.attributes)
    fewest = fewest_utterances(groups, settings.margin) + 1
    # A recording of unknown length counts as ten seconds.
    ends = np.cumsum([each.frames / FPS or 10 for each in turns])
    swapped = sum(take.recording.frames for take in swap.takes_for(source, corpus, trained_on)) / FPS
    totals = TIMES_THE_SWAP * 2 * (swapped or SECONDS[0]), SECONDS_IF_NOISY
    first, larger = (
        turns[: max(fewest, int(np.searchsorted(ends, total / len(identities))))] for total in totals
    )
    if isinstance(source, Folder):  # Its tracks are made already, and cost nothing.
        return Plan(max(first, larger, key=len), [])
    repeats = max(int(SECONDS_IF_NOISY / len(identities) / ends[len(larger) - 1]), 1)
    worthwhile = len(larger) >= fewest and len(larger) * repeats >= 1.5 * len(first)
    return Plan(first, larger, repeats) if worthwhile else Plan(first, [])


def _is_open(found: IdentityVerdict) -> bool:
    """Whether more speech could give a pass. It could for a leak that the knowing probes hardly read."""
    faint = found.verdict == "leak" and (found.known_accuracy or 0) < found.chance + found.margin
    return faint or found.reason_code == "few-utterances"


def _second_round(source: Source, plan: Plan, corpus: Corpus, settings: AuditSettings) -> list[Recording]:
    """The utterances that the first round lacked and, for a random generator, further takes of all."""
    more = plan.larger[len(plan.first) :]
    if plan.repeats > 1 and isinstance(source, Generator):
        caller = Caller(source, settings, corpus.default_speech_model)
        if not same_motion(*caller.recordings([plan.first[0]] * 2), strict=True):
            takes = product(plan.larger, range(1, plan.repeats))
            more += [replace(each, id=f"{each.id}, take {n}") for each, n in takes]
    return more


def _usable(
    source: Source, corpus: Corpus, trained_on: Collection[str], settings: AuditSettings
) -> list[Recording]:
    """The distinct utterances of speakers that the source does not know."""
    unseen = [each for each in corpus.recordings if each.speaker not in trained_on]
    if isinstance(source, Folder):
        ids = {each.id for each in corpus.recordings}
        present = {name for identity in settings.identities for name in source.files_of(identity, ids)}
        usable = [each for each in unseen if each.id in present]
    else:
        usable = list({each.audio_digest: each for each in unseen if each.has_audio}.values())
    if not usable:
        raise InputError(
            f"{source.name} has no speech on which to compare its identities. Give a corpus with audio of "
            "speakers that it was not trained on, or a folder with each identity's tracks for that corpus."
        )
    return usable


def _in_turns(recordings: Iterable[Recording]) -> list[Recording]:
    """One of each speaker, then a second one of each, and so on, in an order by hashes."""
    by_speaker = defaultdict(list)
    for each in sorted(recordings, key=lambda each: cache.digest(each.audio_digest or each.id)):
        by_speaker[each.speaker].append(each)
    return [each for turn in zip_longest(*by_speaker.values()) for each in turn if each]


def again(
    source: Source, what: str, corpus: Corpus, recordings: Sequence[Recording], settings: AuditSettings
) -> Output:
    """A further run. Under another name, it has its own place in the cache, from which it can be resumed."""
    return source.model_copy(update={"name": f"{source.name}, {what}"}).output(corpus, recordings, settings)


def _verdicts(
    made: Output, utterances: Sequence[Recording], settings: AuditSettings
) -> list[IdentityVerdict]:
    windows, compared = _shared_windows(made, utterances, settings.identities)
    rates = {each.identity.name: made.rates.get(each.key, FPS) for each in made.recordings if each.identity}
    options = {"margin": settings.margin, "seed": settings.seed, "compared": compared, "rates": rates}
    return [
        remember(
            assess_identities,
            windows,
            {each.name: each.labels[attribute] for each in settings.identities},
            attribute=attribute,
            unaudited=coverage.unread(made),
            **options,
        )
        for attribute in settings.attributes
    ]


def _shared_windows(
    made: Output, utterances: Sequence[Recording], identities: Sequence[Identity]
) -> tuple[Windows, float]:
    """Windows of the frames that all identities have, with the identity as their speaker.

    Also the share of each utterance's frames that this keeps, on average.
    """
    utterances = sorted(utterances, key=lambda each: each.audio_digest or each.id)  # With takes together.
    delivered, shared, runs = {each.key for each in made.recordings}, {}, {}
    for utterance in utterances:
        own = [utterance.with_identity(identity) for identity in identities]
        if all(each.key in delivered for each in own):
            masks = [made.track(each).valid for each in own]
            shared[utterance.id] = np.all([mask[: min(map(len, masks))] for mask in masks], axis=0)
    for identity in identities:
        for each in (each.with_identity(identity) for each in utterances if each.id in shared):
            # Repeats of one utterance get one name, so that they count as one unit.
            name = f"{identity.name}/{each.audio_digest or each.id}"
            runs[replace(each, id=name, speaker=identity.name)] = each
    portraits = {*map(portrait_of, made.recordings)} if made.faceless else {None}
    rest = {} if None in portraits else {each: at_rest(each, made.layout) for each in portraits if each}

    def track(renamed: Recording) -> Track:
        whole, valid = made.track(runs[renamed]), shared[runs[renamed].id]
        values = whole.values[: len(valid)]
        if rest and (portrait := portrait_of(renamed)):
            values = (values - rest[portrait]) * valid[:, None]
        return Track(values, valid, whole.layout)

    compared = sum(float(valid.mean()) for valid in shared.values()) / len(utterances)
    windows = cut(list(runs), track, made.layout)
    if made.faceless:
        windows = replace(windows, faces="own, from rest" if rest else "own")
    return windows, compared


def _player(
    made: Output,
    utterances: Sequence[Recording],
    identities: Sequence[Identity],
    verdict: IdentityVerdict,
    names: Pseudonyms,
) -> Faces | None:
    """One utterance. Of many identities, it shows those that stand apart, and then each group in turn."""
    groups = [[name for name, own in verdict.labels.items() if own == group] for group in verdict.groups]
    turns = [name for turn in zip_longest(*groups) for name in turn if name]
    chosen = list(dict.fromkeys([*(each.identity for each in verdict.apart), *turns]))[:MOST_PLAYED]
    shown = sorted(
        (each for each in identities if each.name in chosen), key=lambda one: verdict.labels[one.name]
    )
    delivered = {each.key for each in made.recordings}
    for utterance in utterances:
        panes = {
            f"{each.name} ({verdict.labels[each.name]})": utterance.with_identity(each) for each in shown
        }
        if all(each.key in delivered for each in panes.values()):
            scene = utterance, {pane: made.track(each) for pane, each in panes.items()}
            return faces.player([scene], names, telling=[each.channel for each in verdict.effects])
    return None
