"""The voice swap under identities. They take turns, and one that seems to react hears all the voices."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from biasaudit.auditing import swap
from biasaudit.auditing.identities import again
from biasaudit.auditing.pseudonyms import Pseudonyms
from biasaudit.auditing.settings import AuditSettings
from biasaudit.core.progress import log
from biasaudit.corpus.corpus import Corpus
from biasaudit.corpus.swapped import Swapped
from biasaudit.generators.source import Output
from biasaudit.measures.identities.reactions import suspects
from biasaudit.measures.leakage.results import GRAVITY
from biasaudit.measures.swap.results import Swap

MOST_SWAPS = 4
"""One in turns, two of suspects, and one of an identity that reacted untreated. They share alpha."""
END = 0.2
"""The share of the range of voices, at either end, whose pairs have the very highest or lowest voice."""


class Swapping(NamedTuple):
    """A voice swap under identities."""

    output: Output
    verdict: Swap | None
    identity: str | None = None
    """The one that heard all the voices. None if they took turns."""

    @property
    def rank(self) -> int:
        """0 is the gravest: a leak that is read at the margin or above it."""
        if not self.verdict:
            return 1 + len(GRAVITY)
        return 0 if self.verdict.reason_code == "over-margin" else 1 + GRAVITY.index(self.verdict.verdict)

    @property
    def accuracy(self) -> float:
        return (self.verdict.balanced_accuracy or 0) if self.verdict else 0


@dataclass(frozen=True)
class Swaps:
    """Runs and judges the swaps of an audit's sources."""

    corpus: Corpus
    settings: AuditSettings
    names: Pseudonyms

    def gravest(self, output: Output, reacted: str | None = None) -> Swapping:
        """The source's verdict. `reacted` is the identity that did so before the source was treated."""
        tried = []
        for each in self._each(output, reacted):
            if not each.rank:
                return each
            tried.append(each)
        return min(tried, key=lambda each: each.rank)

    def clearest(self, output: Output) -> Swapping:
        """Where a treatment has most to remove. It tries every suspect, even after a leak is found."""
        return min(self._each(output), key=lambda each: (each.rank, -each.accuracy))

    def alone(self, output: Output, name: str) -> Swapping:
        """The source's swap again, with all of its voices given to one identity."""
        assert output.swapped
        identity = next(each for each in self.settings.identities if each.name == name)
        twins = tuple(pair.with_identity(identity) for pair in output.swapped.twins)
        made = self._run(output, f"voices as {name}", replace(output.swapped, twins=twins))
        return self._judged(made, name)

    def _each(self, output: Output, reacted: str | None = None) -> Iterator[Swapping]:
        yield self._judged(output)
        if self.settings.identities and output.swapped:
            for name in filter(None, dict.fromkeys([reacted, *self._suspects(output, output.swapped)])):
                log.info("%s: %s may react to the voice, and hears all of them", output.name, name)
                yield self.alone(output, name)

    def _judged(self, output: Output, name: str | None = None) -> Swapping:
        swaps = MOST_SWAPS if self.settings.identities else 1
        return Swapping(output, swap.judge_swap(output, self.corpus, self.settings, self.names, swaps), name)

    def _suspects(self, output: Output, swapped: Swapped) -> list[str]:
        """The identities that seem to react.

        The swap leaves each identity only a few pairs, whose voices may all be alike. So one that has heard
        no pair from an end of the range gets the outermost one. No threshold of pitch then goes uncrossed.
        """
        twins, identities = swapped.twins, self.settings.identities
        ordered = sorted(twins, key=lambda pair: pair.take.place)
        lacking = [
            outermost.with_identity(identity)
            for outermost in dict.fromkeys(ordered[:1] + ordered[-1:])
            for identity in identities
            if not any(
                pair.take.identity == identity and abs(pair.take.place - outermost.take.place) < END
                for pair in twins
            )
        ]
        if lacking:
            more = self._run(output, "outermost voices", Swapped(tuple(lacking), {}))
            output, twins = output.joined(more), (*twins, *(more.swapped.twins if more.swapped else ()))
        voices = {
            each.name: swap.twin_windows(
                Swapped(tuple(pair for pair in twins if pair.high.identity == each), {}),
                output.track,
                output.layout,
            )
            for each in identities
        }
        return suspects(voices)

    def _run(self, output: Output, what: str, swapped: Swapped) -> Output:
        made = again(output.source, what, self.corpus, swapped.recordings, self.settings)
        return replace(made, swapped=swapped.among(made.recordings))
