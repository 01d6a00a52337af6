"""What the test of identities returns."""

from biasaudit.core.results import Frozen
from biasaudit.measures.leakage.results import Aspect, Effect, Judgement


class IdentityEffect(Effect):
    """How the groups of identities differ in one aspect of one channel.

    Its size is in standard deviations of one identity's windows, and its interval is over the utterances.
    """

    values: dict[str, float]
    """Each identity's mean."""


class Apart(Frozen):
    """An identity that stands apart from the rest of its group."""

    identity: str
    channel: str
    aspect: Aspect
    value: float
    others: float
    """The mean of the rest of its group."""


class IdentityVerdict(Judgement):
    """The verdict on one generator's identities and one attribute. `speakers` counts the identities.

    The accuracy is that of probes on identities that they have not seen. Only for a pass by the probes that
    know the identities, it is theirs.
    """

    attribute: str
    labels: dict[str, str]
    """Each identity's group."""
    utterances: int
    """Each identity animated all of them."""
    groupings: int = 1
    """The ways to split the identities into groups of these sizes that were compared, with the real one."""
    all_groupings: bool = True
    """False if there are too many, so that a sample was drawn."""
    rank: int = 1
    """How many of the groupings set their groups at least as far apart as the real one."""
    known_accuracy: float | None = None
    known_bound: float = 1.0
    """Of probes that know these identities from other utterances: the best accuracy, and its upper bound."""
    small_groups: tuple[str, ...] = ()
    """Those with too few identities to be held out. A leak does not speak of them."""
    effects: tuple[IdentityEffect, ...] = ()
    """The clearest first."""
    apart: tuple[Apart, ...] = ()

    @property
    def groups(self) -> list[str]:
        return sorted(set(self.labels.values()))
