"""Findings on the corpus and on who was tested. Those on motion come from `motion_findings`."""

from collections import Counter
from collections.abc import Iterator, Sequence

from biasaudit.auditing.results import LabelSummary, SourceAudit
from biasaudit.core.errors import listing
from biasaudit.core.groups import codes
from biasaudit.core.results import Finding, NotApplicable, Note, blocking, warning
from biasaudit.measures.leakage.panel import FEWEST_BESIDE_LARGER_GROUPS
from biasaudit.measures.leakage.results import Covariate
from biasaudit.measures.results import Quality

MOST_FAR_OUT_NAMED = 20
ODD_TRACKS = "odd-tracks"


def unchecked_speech(quality: Quality, *, known: bool) -> Iterator[Finding]:
    """Lively motion whose fit to the speech is unknown. It blocks unless some of the speech is `known`."""
    fit = quality.speech
    if quality.liveliness.state == "lively" and (isinstance(fit, NotApplicable) or fit.state == "undecided"):
        yield (warning if known else blocking)(
            "speech-fit-unchecked",
            fit.not_applicable if isinstance(fit, NotApplicable) else fit.reason,
            "Noise leaks nothing either, and only the fit to the speech tells it from real motion.",
            "Add more, and more varied, speech." if known else "Fill in the audio or speaking column.",
        )


def odd_tracks(source: SourceAudit, notes: Sequence[Note]) -> Iterator[Finding]:
    """Rates and units that can make a leak of their own, or falsify its size."""
    odd = [note.text for note in notes if note.code in ("mixed-frame-rates", "output-units", "odd-units")]
    if odd and "leak" in (source.verdict, source.swap and source.swap.verdict):
        yield warning(
            ODD_TRACKS,
            " ".join(odd),
            "A group with a rate or units of its own is read from those alone. Sizes in degrees hold only "
            "for angles in radians.",
            "Give all tracks one rate and the layout's units, and audit again.",
        )


def source_findings(source: SourceAudit, labels: Sequence[LabelSummary]) -> Iterator[Finding]:
    """Speakers and groups that the source's verdicts do not speak for."""
    yield from _far_out(source)
    in_corpus = {each.attribute: each.groups for each in labels}
    for each in source.attributes:
        leakage = each.leakage
        untested, everyone = leakage.small_groups if leakage.groups else {}, in_corpus[each.attribute]
        if lost := [group for group in untested if everyone[group] >= FEWEST_BESIDE_LARGER_GROUPS]:
            sizes = listing([f"{group} ({untested[group]} of {everyone[group]} speakers)" for group in lost])
            yield (blocking if source.generated else warning)(
                "group-not-tested",
                f"The corpus has groups of {each.attribute} that this source hardly covers: {sizes}.",
                "The verdict says nothing about them.",
                "Supply their tracks, or their audio, and keep some of them out of training.",
            )
        if small := [group for group in untested if group not in lost]:
            sizes = listing([f"{group} ({untested[group]})" for group in small])
            yield warning(
                "small-group",
                f"Groups of {each.attribute} with too few speakers to test: {sizes}.",
                "The verdict says nothing about them.",
                "Add speakers of these groups, or mend the label if it is a misspelling.",
            )


def _far_out(source: SourceAudit) -> Iterator[Finding]:
    if source.far_out:
        counts = Counter(each.group for each in source.far_out).most_common()
        groups = listing([f"{group}: {count}" for group, count in counts])
        speakers = [
            f"{each.speaker} ({each.group}; {each.aspect} of {each.channel}, {each.distance:+.0f} deviations)"
            for each in source.far_out
        ]
        yield warning(
            "far-out-speakers",
            f"Speakers who lie far from the rest of their group ({groups}): "
            f"{listing(speakers, MOST_FAR_OUT_NAMED)}.",
            "An accuracy is a mean over speakers, so a strong cue in a few of them hardly moves it. "
            "If they are mostly of one group, the cue gives those speakers away.",
            "Watch their motion and check their recordings. audit.json lists them all under far_out.",
        )


def corpus_findings(
    labels: Sequence[LabelSummary], covariates: Sequence[Covariate], control: str | None
) -> Iterator[Finding]:
    """Missing labels, and other columns that could explain a leak."""
    for each in labels:
        if unspelled := codes(each.groups):
            yield warning(
                "label-codes",
                f"Some labels of {each.attribute} are codes to spell out: {listing(unspelled)}.",
                "What a code stands for is never guessed, so each counts as a group of its own.",
                "Write out what each stands for in the manifest, as in female or male.",
            )
        if each.missing:
            yield warning(
                "missing-labels",
                f"Speakers with no label for {each.attribute}: {len(each.missing)}.",
                "They are in no test of it.",
                "Fill in their labels in the manifest.",
            )
    for covariate in covariates:
        if covariate.differs:
            spread = "".join(f"{group}: {text}; " for group, text in covariate.by_group.items())
            yield warning(
                "groups-differ",
                f"The groups also differ in {covariate.column} ({spread}p = {covariate.p_value:.2g}).",
                f"A leak means readable, not caused: the probes may be reading {covariate.column}.",
                "The control keeps it out of the p-value alone. Balance the groups in it."
                if covariate.column == control
                else f"Test within its strata with --control {covariate.column}.",
            )
