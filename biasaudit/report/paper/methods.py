"""The methods paragraph: what this audit did, with its own settings, and nothing that it did not do."""

from collections.abc import Iterator

from biasaudit.auditing.results import AuditResult, SourceAudit
from biasaudit.core.clock import FPS
from biasaudit.core.errors import listing
from biasaudit.core.results import Estimate
from biasaudit.measures.leakage.results import ALPHA, Leakage
from biasaudit.measures.results import ClassifierScore, GroupDistance, Quality
from biasaudit.motion.left_out import MOST_NAMED
from biasaudit.motion.rotations import ENTRIES
from biasaudit.report import remedy
from biasaudit.report.paper.references import SOFTWARE, Cited, Paragraph, cited
from biasaudit.report.sources import generators, is_reduced, speaker_nouns, swaps
from biasaudit.report.swap import voices_used
from biasaudit.report.wording import counted, joined, minutes, percent

Sentences = Iterator[str | Cited]
SIMULATED = "All data are simulated, and say nothing about real people or voices."
SPEECH_MODELS = {"hubert": "hsu2021", "wav2vec2": "baevski2020"}
"""A part of a speech model's name, and the work that describes such models."""
PROBES = {
    "linear": "a shrunken linear discriminant on each channel's level, range and speed",
    "single cue": "a classifier on the best single summary",
    "decorrelated": "one on whitened summaries",
    "nonlinear": "one that also reads their spread",
    "course": "one on each channel's trend and its lagged correlation with the speech",
    "coupling": "one on the correlations between channels",
    "spectrum": "one on each channel's power in bands of frequency",
    "network": "a convolutional network on the frames",
}
"""What each probe is, for a reader who does not know its name."""


def methods(result: AuditResult) -> Paragraph:
    parts = (
        _corpus,
        _trained,
        _motion,
        _probes,
        _verdicts,
        _swap,
        _identities,
        remedy.methods,
        _effects,
        _comparisons,
        _baseline,
        _quality,
        _published_measures,
    )
    return [sentence for part in parts for sentence in part(result)]


def _corpus(result: AuditResult) -> Sentences:
    if result.simulated:
        yield SIMULATED
    corpus, made = result.corpus, generators(result)
    subjects = ["the recorded behavior"] if len(made) < len(result.sources) else []
    if made:
        subjects.append(f"the motion generated from speech by {joined(each.name for each in made)}")
    yield cited(
        f"We audited {' and '.join(subjects)} with biasaudit {result.provenance.versions['biasaudit']}, "
        f"using seed {result.provenance.seed}.",
        SOFTWARE,
    )
    if corpus.standard_voices:
        yield cited(
            f"The speech was biasaudit's standard voices, version {corpus.standard_voices}: a fixed panel "
            "of about a minute from each speaker of the dev and test sets of LibriSpeech.",
            "panayotov2015",
        )
    recordings = "" if corpus.files_as_speakers else f"{counted(corpus.recordings, 'recording')} of "
    yield (
        f"The corpus held {minutes(corpus.minutes)} in {recordings}"
        f"{speaker_nouns(result).count(corpus.speakers)}."
    )
    if cap := result.provenance.settings.get("max_minutes"):
        yield f"The audio was capped at {cap:g} minutes of whole recordings, taken evenly from the speakers."
    for labels in corpus.labels if result.labelled else ():
        sizes = [f"{size} {group}" for group, size in labels.groups.items()]
        if labels.missing:
            sizes.append(f"{len(labels.missing)} unlabelled")
        yield f"By its labels of {labels.attribute}, there were {joined(sizes)} speakers."


def _trained(result: AuditResult) -> Sentences:
    for source in result.sources:
        if record := source.training:
            text = (
                f"We trained {source.name} ({record.parameters:,} parameters) for "
                f"{counted(record.epochs, 'epoch')} on {counted(record.speakers, 'speaker')}, with "
                f"{record.speech_model} speech features"
            )
            keys = [key for part, key in SPEECH_MODELS.items() if part in record.speech_model.casefold()]
            if record.name in ("facegen", "fairgendergen"):
                kind = "reduced reimplementation" if is_reduced(source) else "reimplementation"
                text += f", as a {kind} of the published model"
                keys.append("delbosc2024")
            elif is_reduced(source):
                text += ", at a reduced size"
            yield cited(text, *keys) if keys else f"{text}."
    if any(source.trained_speakers for source in result.sources):
        yield "No generator was judged on speakers that it was declared to have been trained on."


def _motion(result: AuditResult) -> Sentences:
    yield f"The motion ({_channels(result.sources)}) was audited at {FPS} frames a second."
    if any(name.endswith(f"_{ENTRIES[0]}") for source in result.sources for name in source.channels):
        yield "A joint's rotation counts as six channels, which are two columns of its matrix."
    if names := [*dict.fromkeys(name for source in result.sources for name in source.left_out)]:
        yield f"The verdicts do not cover these fields, which were left out: {listing(names, MOST_NAMED)}."


def _measured(result: AuditResult) -> list[Leakage]:
    leakages = (each.leakage for source in result.sources for each in source.attributes)
    return [leakage for leakage in leakages if leakage.balanced_accuracy is not None]


def _probes(result: AuditResult) -> Sentences:
    if not (measured := _measured(result)):
        return
    attributes = joined(dict.fromkeys(each.attribute for s in result.sources for each in s.attributes))
    seconds = sorted({f"{each.window_seconds:.2g}" for each in measured if each.window_seconds})
    length = f" of {' or '.join(seconds)} s" if seconds else ""
    yield f"The tracks were cut into windows{length}."
    names = list(dict.fromkeys(probe.name for each in measured for probe in each.probes))
    yield cited(
        f"For each source we trained {counted(len(names), 'classifier')} afresh, called probes, to "
        f"read {attributes} from one window, since an attribute that is hidden from one classifier can often "
        "be read by a new one.",
        "elazar2018",
    )
    if known := [PROBES[name] for name in names if name in PROBES]:
        yield f"They were {joined(known)}."
    yield (
        "Probes were cross-validated by speaker, and we report the best one's balanced accuracy with a 95% "
        "interval over speakers."
    )
    strata = f" within strata of {result.control}" if result.control else ""
    yield cited(
        f"It was tested against chance by permuting the labels among speakers{strata}, with a correction for "
        "choosing the best probe.",
        "ojala2010",
    )


def _channels(sources: tuple[SourceAudit, ...]) -> str:
    """Such as "52 channels in the layout arkit", for each layout."""
    parts = []
    for layout in dict.fromkeys(source.layout for source in sources):
        fewest, *_, most = sorted([len(each.channels) for each in sources if each.layout == layout] * 2)
        count = counted(most, "channel") if fewest == most else f"{fewest} to {most} channels"
        parts.append(f"{count} in the layout {layout}")
    return joined(parts)


def _verdicts(result: AuditResult) -> Sentences:
    if not (measured := _measured(result)):
        yield f"No classifier of {result.attribute} was fitted to any source, for want of labelled motion."
        return
    steady = next(filter(None, (each.steady_line for each in measured)), None)
    pooled = (
        f", no steady cue could reach {percent(steady)} over a speaker's pooled windows," if steady else ""
    )
    yield (
        f"A source passed if the one-sided 95% upper bound of its accuracy lay under chance plus a margin of "
        f"{100 * result.margin:g} percentage points{pooled} and signals of the margin's size, planted in "
        "its output, set the groups further apart than they really were."
    )
    yield f"Otherwise it was called a leak if it was read above chance (α = {ALPHA}) and inconclusive if not."
    if any(each.set_up and each.set_up.balanced_accuracy is not None for each in measured):
        yield (
            "Where the groups' recordings differed in their set-up, a leak also had to be read better than "
            "the set-up alone or, for a slight difference, within strata of a propensity score for it."
        )


def _swap(result: AuditResult) -> Sentences:
    if not (found := [swap for _, swap in swaps(result)]):
        return
    yield cited(
        f"In a voice swap, a sample of the utterances was resynthesized twice, {voices_used(result)}, using "
        "Praat through Parselmouth.",
        "praat",
        "jadoul2018",
    )
    if any(swap.voices_version > 1 for swap in found):
        yield "Where there were few recordings, one could serve for several such pairs of voices."
    yield (
        "Both versions kept the original's words, timing and loudness envelope, so the swap does not test "
        "for differences in those, or in other qualities of a voice."
    )
    if measured := [swap for swap in found if swap.balanced_accuracy is not None]:
        unit = measured[0].unit
        yield (
            f"Linear probes, cross-validated by {unit}, told the two versions apart from one window of the "
            f"generated motion, and we tested for a change with a sign-flip permutation test over {unit}s."
        )
        yield (
            "The swap passed if the one-sided 95% upper bound of the best probe's accuracy lay under "
            f"{100 * (0.5 + result.margin):g}% and planted signals of that size were detected. It was a leak "
            f"if the change was significant (α = {ALPHA}) and reached that line, by its accuracy or by "
            "exceeding most planted signals."
        )
    if any(swap.voices for swap in found):
        yield (
            "We tested each voice by itself and all voices pooled, with Bonferroni's correction. The voices "
            "together were a leak if any of these tests was, and passed if all did."
        )
    if any(swap.correction > 1 for swap in found):
        yield (
            "The identities took turns, and the swap was repeated with single identities that seemed to "
            "react. We report the gravest and clearest result, with a weighted Bonferroni correction."
        )
    if any(swap.pitch_share for swap in found):
        yield "To divide a change between them, pitch and formants were also swapped in opposite directions."


def _identities(result: AuditResult) -> Sentences:
    if not (found := next((source.identities for source in result.sources if source.identities), None)):
        return
    labels = list(found.labels.values())
    sizes = joined(f"{labels.count(group)} {group}" for group in found.groups)
    yield (
        f"We gave the same utterances to each of {found.speakers} identities ({sizes}), and cross-validated "
        "the probes by identity."
    )
    yield (
        "The real grouping was ranked among other groupings of the same identities, by a Bayes factor on "
        "each identity's mean motion and by the probes' accuracy, and called a leak if this permutation test "
        f"was significant (α = {ALPHA})."
    )
    yield (
        "The identities passed if probes that knew them from other utterances stayed under chance plus "
        f"{100 * result.margin:g} percentage points with 95% confidence, or if the criteria for labelled "
        "speakers held with identities as the units. This verdict speaks of these identities alone."
    )


def _effects(result: AuditResult) -> Sentences:
    if any(source.effects for source in result.sources):
        yield cited(
            "To locate differences, we compared speakers' means of each channel's summaries between the "
            "groups, with a permutation test corrected for all comparisons and Hedges' g as the effect size.",
            "hedges1981",
        )


def _comparisons(result: AuditResult) -> Sentences:
    if result.comparisons:
        yield cited(
            "Generators were compared by their accuracies paired by speaker, with Holm's correction.",
            "holm1979",
        )


def _baseline(result: AuditResult) -> Sentences:
    if result.baseline:
        yield (
            "Each generator was held against an earlier audit of the same corpus, by a one-sided t test on "
            "accuracies paired by speaker, with doubled variance and Bonferroni's correction. A verdict that "
            "had become a leak also counted as worse if its accuracy had risen by more than reruns differ."
        )


def _quality(result: AuditResult) -> Sentences:
    qualities = [source.quality for source in result.sources if isinstance(source.quality, Quality)]
    if any(isinstance(each.headline, Estimate) for each in qualities):
        yield (
            "As a motionless output reveals nothing, we also measured the fit to speech: the correlation of "
            "the mouth (or, without one, of the best channel or a part's overall speed) with its own audio, "
            "after removing what also fits other recordings' audio."
        )


def _published_measures(result: AuditResult) -> Sentences:
    scores = [source.classifier for source in result.sources]
    if score := next((each for each in scores if isinstance(each, ClassifierScore)), None):
        yield cited(
            f"For comparison with earlier work, a classifier was trained {counted(score.runs, 'time')} on "
            f"the recordings of {counted(score.training_speakers, 'speaker')}, frozen, and applied to other "
            "speakers in each source.",
            "delbosc2024",
        )
    if any(isinstance(source.group_distance, GroupDistance) for source in result.sources):
        yield cited(
            "Distances between the groups were measured by dynamic time warping, or DTW.", "sakoe1978"
        )
