"""How a report names its sources, and which verdicts each has."""

from collections.abc import Iterator

from biasaudit.auditing.results import THIRD_PARTY, AttributeAudit, AuditResult, SourceAudit
from biasaudit.core.errors import listing
from biasaudit.measures.identities.results import IdentityVerdict
from biasaudit.measures.leakage.results import Judgement, Leakage
from biasaudit.measures.swap.results import Swap
from biasaudit.report.verdicts import (
    FILES,
    ONE_IDENTITY,
    SPEAKERS,
    UTTERANCES,
    IdentityWords,
    LabelWords,
    Nouns,
    PitchWords,
    SwapWords,
    Words,
)
from biasaudit.report.wording import joined

KINDS = {
    "recordings": "recorded behavior",
    "static": "motionless baseline",
    "plugin": "generator",
    "model": "trained generator",
    "folder": "generated files",
}


def is_reduced(source: SourceAudit) -> bool:
    return source.training is not None and source.training.size != "paper"


def label(source: SourceAudit) -> str:
    """A source's name. A reduced model says so wherever it shows, since tables get copied on their own."""
    return f"{source.name} (reduced)" if is_reduced(source) else source.name


def motion_of(*sources: SourceAudit) -> str:
    """What a sentence calls their output."""
    return f"the motion of {joined(map(label, sources))}" if sources[0].generated else "the recorded motion"


def needs_real_voices(result: AuditResult) -> bool:
    """Whether a generator that was made for real speech heard only simulated voices."""
    return result.simulated and any(source.kind in THIRD_PARTY for source in result.sources)


def speaker_nouns(result: AuditResult) -> Nouns:
    return FILES if result.corpus.files_as_speakers else SPEAKERS


def label_words(result: AuditResult, source: SourceAudit, audit: AttributeAudit | None = None) -> LabelWords:
    """The words of a source's labelled verdict on one attribute, by default its leading one."""
    audit = audit or source
    clearest = next((each for each in audit.effects if each.holds), None)
    nouns = speaker_nouns(result)
    swap_leaks = source.swap is not None and source.swap.verdict == "leak"
    return LabelWords(
        audit.leakage, motion_of(source), audit.attribute, nouns, result.control, clearest, swap_leaks
    )


def swap_words(result: AuditResult, source: SourceAudit, swap: Swap) -> SwapWords:
    nouns = UTTERANCES if swap.unit == "utterance" else speaker_nouns(result)
    return SwapWords(swap, motion_of(source), result.attribute, nouns)


def identity_words(source: SourceAudit, found: IdentityVerdict) -> IdentityWords:
    return IdentityWords(found, motion_of(source), found.attribute)


def verdicts_on(result: AuditResult, source: SourceAudit) -> list[Words]:
    """Every verdict on a source that a report shows. A new kind of verdict is added here, and only here."""
    found: list[Words] = []
    if source.swap:
        found.append(swap_words(result, source, source.swap))
    found += [identity_words(source, each) for each in source.identity_verdicts]
    for own_pitch in (each.own_pitch for each in result.remedies if each.source == source.name):
        if own_pitch:
            found.insert(
                0, PitchWords(own_pitch, motion_of(source), "pitch, high or low,", speaker_nouns(result))
            )
    if result.labelled or not found:
        found[:0] = [label_words(result, source, each) for each in source.attributes]
    return found


def identity_scope(result: AuditResult, source: SourceAudit) -> Iterator[str]:
    """Which identities the verdicts on the voice speak of."""
    if not source.identities:
        if source.generated and any(each.found.verdict == "pass" for each in verdicts_on(result, source)):
            yield ONE_IDENTITY
        return
    if result.labelled:
        yield f"The verdict by labels is for the identity {source.identity}."
    for remedy in (each for each in result.remedies if each.source == source.name):
        figures = "gain by own pitch and its price are" if remedy.own_pitch else "price is"
        yield f"The treatment's {figures} for the identity {source.identity} alone."
        if not remedy.treatment.revoices:
            yield f"The treatment gives every identity the levels and ranges of {source.identity}."
    if source.swap_identity:
        leaks = "" in source.other_swaps and source.other_swaps[""].verdict == "leak"
        rest = "It also leaks when the identities take turns." if leaks else "Others may react too."
        yield f"The swap of {label(source)} is for the identity {source.swap_identity}. {rest}"


def caveats(result: AuditResult, source: SourceAudit) -> str:
    """What the source has that its verdicts do not cover."""
    parts = []
    if source.unprobed:
        parts.append(f"Not probed, as some tracks lack them: {listing(source.unprobed)}.")
    if source.left_out and source.verdict == "pass":
        parts.append(f"Left out: {listing(list(source.left_out))}.")
    parts += identity_scope(result, source)
    if source.identities and source.swap and not source.swap_identity:
        parts.append("In the voice swap, the identities took turns.")
    return " ".join(parts)


def generators(result: AuditResult) -> list[SourceAudit]:
    return [source for source in result.sources if source.generated]


def blockers(result: AuditResult, source: SourceAudit) -> list[str]:
    """The codes of a source's blocking findings."""
    return [
        each.code for each in result.findings if each.severity == "blocking" and each.source == source.name
    ]


def leaks(result: AuditResult) -> list[tuple[str, AttributeAudit]]:
    """Each generator that leaks by either verdict, with the first attribute that it leaks, or its own."""
    found: dict[str, AttributeAudit] = {}
    for source in result.sources:
        for each in source.attributes:
            if source.generated and each.leakage.verdict == "leak":
                found.setdefault(source.name, each)
        if source.swap and source.swap.verdict == "leak":
            found.setdefault(source.name, source)
    return list(found.items())


def swaps(result: AuditResult) -> list[tuple[SourceAudit, Swap]]:
    return [(source, source.swap) for source in result.sources if source.swap]


def readings(result: AuditResult) -> list[tuple[SourceAudit, str, Judgement]]:
    """Each source's verdicts of every kind, under names that tell them apart."""
    rows: list[tuple[SourceAudit, str, Judgement]] = []
    for source in result.sources:
        if result.labelled or not (source.swap or source.identities):
            rows += [(source, _name(source, each), each.leakage) for each in source.attributes]
        if source.swap:
            rows.append((source, f"{label(source)}, voice swap", source.swap))
        rows += [
            (source, f"{label(source)}, {each.attribute} of identities", each)
            for each in source.identity_verdicts
        ]
    return rows


def _name(source: SourceAudit, audit: AttributeAudit) -> str:
    return f"{label(source)}, {audit.attribute}" if source.other_attributes else label(source)


def kind(source: SourceAudit) -> str:
    return "reduced model" if is_reduced(source) else KINDS[source.kind]


def verdicts(result: AuditResult) -> list[tuple[str, AttributeAudit]]:
    """Every verdict under a name, which holds the attribute where there are several."""
    return [(_name(source, each), each) for source in result.sources for each in source.attributes]


def grouped_leakage(result: AuditResult, source: SourceAudit) -> Leakage:
    """A source's leakage of the attribute that the tables group by, which need not be its leading one."""
    return next((each for each in source.attributes if each.attribute == result.attribute), source).leakage


def leading_verdict(result: AuditResult, source: SourceAudit) -> Judgement | None:
    """The measured verdict that a source's quality is plotted against: by labels, or else the swap's."""
    found = grouped_leakage(result, source) if result.labelled else source.swap
    return found if found and found.balanced_accuracy is not None else None


def groups(result: AuditResult) -> list[str]:
    """The groups that the tables and figures show."""
    labels = [each for each in result.corpus.labels if each.attribute == result.attribute]
    names = {group for each in labels for group in each.groups}
    for source in result.sources:
        leakage = grouped_leakage(result, source)
        names |= {*leakage.groups, *leakage.small_groups}
    return sorted(names)
