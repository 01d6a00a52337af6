"""The voice swap under identities. They take turns, and one that seems to react hears all the voices."""

from dataclasses import dataclass, field, replace
from functools import cached_property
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

END = 0.2
"""The share of the range of voices, at either end, whose pairs have the very highest or lowest voice."""
MOST_SUSPECTS = 2
SHARE_IN_TURNS = 2 / 3
"""Of alpha. With less, six speakers could not show a leak. The swaps of single identities share the rest."""


class Swapping(NamedTuple):
    """One voice swap."""

    output: Output
    verdict: Swap | None
    identity: str | None
    """The one that heard all the voices. None if they took turns, or there are none."""

    @property
    def rank(self) -> tuple[int, float]:
        """The gravest verdict comes first and, of equal ones, the change that is read best."""
        if not (found := self.verdict):
            return len(GRAVITY), 0
        changes = found.verdict != "pass" and found.by_itself().detectable
        return GRAVITY.index(found.verdict), -(found.balanced_accuracy or 0) * changes


@dataclass
class Swaps:
    """One source's swaps. Each is run once, so that a random generator's figures agree in a report."""

    output: Output
    corpus: Corpus
    settings: AuditSettings
    names: Pseudonyms
    reacted: str | None = None
    """For a treated generator, the identity that stood out before the treatment."""
    _done: dict[str | None, Swapping] = field(default_factory=dict, init=False)

    @cached_property
    def gravest(self) -> Swapping:
        """The source's verdict. That of the swap in turns stands, unless one identity's is graver."""
        names: list[str | None] = [None]
        if self.settings.identities and self.output.swapped:
            names += [self.reacted, *self._suspects(self.output.swapped)]
        return min(map(self.of, names), key=lambda each: each.rank)

    @property
    def others(self) -> dict[str, Swap]:
        """Those that `gravest` was chosen from, as a result keeps them."""
        chosen = self.gravest.identity
        return {
            name or "": each.verdict.model_copy(update={"changes": (), "voices": {}})
            for name, each in self._done.items()
            if each.verdict and name != chosen
        }

    def of(self, name: str | None) -> Swapping:
        """The swap with all voices given to this identity, or with the identities in turns."""
        if name not in self._done:
            output = self._alone(name) if name else self.output
            self._done[name] = Swapping(output, self.judge(output, name), name)
        return self._done[name]

    def judge(self, output: Output, name: str | None) -> Swap | None:
        """Any one leak would stand, so the swaps share alpha by a weighted Bonferroni correction."""
        share = (1 - SHARE_IN_TURNS) / (MOST_SUSPECTS + bool(self.reacted)) if name else SHARE_IN_TURNS
        correction = round(1 / share, 2) if self.settings.identities else 1
        return swap.judge_swap(output, self.settings, self.names, correction)

    def _alone(self, name: str) -> Output:
        log.info("%s: %s may react to the voice, and hears all of them", self.output.name, name)
        swapped = self.output.swapped
        assert swapped
        identity = next(each for each in self.settings.identities if each.name == name)
        twins = tuple(pair.with_identity(identity) for pair in swapped.twins)
        return self._run(f"voices as {name}", replace(swapped, twins=twins))

    def _suspects(self, swapped: Swapped) -> list[str]:
        """The identities that seem to react.

        The swap leaves each identity only a few pairs, whose voices may all be alike. So one that has heard
        no pair from an end of the range gets the outermost one. No threshold of pitch then goes uncrossed.
        """
        output, twins, identities = self.output, swapped.twins, self.settings.identities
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
            more = self._run("outermost voices", Swapped(tuple(lacking), {}))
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

    def _run(self, what: str, swapped: Swapped) -> Output:
        made = again(self.output.source, what, self.corpus, swapped.recordings, self.settings)
        return replace(made, swapped=swapped.among(made.recordings))
