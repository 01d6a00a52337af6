"""What the page opens with, in a newcomer's words: the conclusion, where it shows, and what to do next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from biasaudit.auditing.results import AuditResult, Origin, SourceAudit
from biasaudit.core.results import NotApplicable
from biasaudit.measures.leakage.results import Leakage
from biasaudit.report.conclusion import Step, conclusion, judged, next_step
from biasaudit.report.leakage_tables import by_part
from biasaudit.report.wording import joined, percent

MOST_PLACES, MOST_PARTS = 3, 2


@dataclass(frozen=True)
class Headline:
    """The conclusion's paragraphs, the sentences on where it shows, and the next step."""

    conclusion: list[str]
    where: list[str]
    step: Step


def headline(result: AuditResult) -> Headline:
    return Headline(conclusion(result), list(_where(judged(result))), next_step(result))


def _where(sources: Sequence[SourceAudit]) -> Iterator[str]:
    alike: dict[str, list[str]] = {}
    for source in sources:
        if leaks := list(_signs(source)):
            quoted = joined(f"“{sign}”" for sign in next(filter(None, leaks), []))
            place = f"most clearly as {quoted}" if quoted else "in no single channel"
            alike.setdefault(place, []).append(source.name)
    for place, names in list(alike.items())[:MOST_PLACES]:
        yield f"In {joined(names)}, {place}."


def _signs(source: SourceAudit) -> Iterator[list[str]]:
    """The clearest signs of each verdict that is a leak. One may have none where another has."""
    if source.verdict == "leak":
        yield [effect.words for _, _, effect in by_part(source.effects)[:MOST_PARTS]]
    if source.swap and source.swap.verdict == "leak":
        yield [source.swap.clearest.words] if source.swap.clearest else []
    if source.identities and source.identities.verdict == "leak":
        yield [effect.words for effect in source.identities.effects[:1]]


def origin_reading(origin: Origin, attribute: str) -> str:
    """What the verdict on a generator's input means. It is about the corpus, and blames no generator."""
    found = origin.leakage
    if isinstance(found, NotApplicable) or found.balanced_accuracy is None:
        return ""
    figures = f"{percent(found.balanced_accuracy)}, where chance is {percent(found.chance)}"
    read = "The voice" if origin.name == "speech features" else "The timing of speech and pauses alone"
    if found.verdict != "leak":
        shown = "tells little about" if found.verdict == "pass" else "was not shown to reveal"
        return f"{read} {shown} {attribute} ({figures})."
    if is_faint(found):
        return (
            f"{read} reveals {attribute} only faintly ({figures}). It is marked as a leak because it beats "
            "chance and these speakers cannot show that it stays within the margin. It may be an accident of "
            "who is in the corpus, and is no fault of a generator."
        )
    return f"{read} reveals {attribute} ({figures}). That is a fact about the corpus, not about a generator."


def is_faint(found: Leakage) -> bool:
    """Whether the accuracy itself lies within the margin."""
    return (found.balanced_accuracy or 0) < found.chance + found.margin
