"""Compare the groups of identities, on the same utterances."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from biasaudit.core.clock import FPS
from biasaudit.core.parallel import one_blas_thread
from biasaudit.measures.identities.differences import effects, standing_apart
from biasaudit.measures.identities.groupings import few_groupings, log_bayes_factors, other_groupings, p_value
from biasaudit.measures.identities.known import Known, read_known
from biasaudit.measures.identities.profiles import Profiles, shared_stretches
from biasaudit.measures.identities.results import IdentityVerdict
from biasaudit.measures.leakage.assessment import assess_windows
from biasaudit.measures.leakage.face_shape import faces_could_explain
from biasaudit.measures.leakage.intervals import BalancedMean, interval_of_best
from biasaudit.measures.leakage.panel import Panel
from biasaudit.measures.leakage.probes import CLOSED_FORM, read
from biasaudit.measures.leakage.results import ALPHA, Decision
from biasaudit.measures.leakage.sample import Sample
from biasaudit.measures.leakage.set_up import DIFFERS
from biasaudit.measures.leakage.stretches import Stretches
from biasaudit.measures.leakage.traits import RESOLUTIONS
from biasaudit.motion.windows import Windows
from biasaudit.stats.effects import explained_share
from biasaudit.stats.permutations import tail_share

LEAST_COMPARED = 0.9


@dataclass(frozen=True)
class HeldOutTest:
    """What the probes read on identities that they have not seen, under every grouping."""

    spreads: dict[str, BalancedMean]
    chance: float
    factors: np.ndarray
    """(groupings, columns of the profiles). Log Bayes factors."""
    p_value: float
    rates_differ: bool
    """Whether the groups' motion was made at different frame rates, which probes can read."""

    @property
    def best(self) -> str:
        return max(self.spreads, key=lambda name: self.spreads[name].mean)

    @property
    def upper_bound(self) -> float:
        return max(spread.upper(ALPHA, self.chance) for spread in self.spreads.values())


@one_blas_thread()
def assess_identities(
    windows: Windows,
    labels: Mapping[str, str],
    *,
    attribute: str = "gender",
    margin: float = 0.1,
    seed: int = 0,
    compared: float = 1.0,
    rates: Mapping[str, float] = {},
    unaudited: Sequence[str] = (),
    network: bool = True,
) -> IdentityVerdict:
    """The verdict on `windows` whose speaker is the identity.

    Every identity has the same windows, in a block of its own, and the blocks are sorted by name. `compared`
    is the share of the speech for which all identities had motion, and `rates` has the frame rate at which
    each identity's was made.
    """
    labels = dict(sorted(labels.items()))
    groups, classes = np.unique(list(labels.values()), return_inverse=True)
    record: dict[str, Any] = {
        "attribute": attribute,
        "labels": labels,
        "speakers": len(labels),
        "utterances": len(set(windows.recording)) // len(labels),
        "chance": 1 / len(groups),
        "margin": margin,
        "unaudited": tuple(unaudited),
    }
    if record["utterances"] < 2:
        return IdentityVerdict(verdict="inconclusive", reason_code="few-utterances", **record)

    even, profiles = shared_stretches(windows), Profiles.of(windows)
    panel = Panel.gather(even.speaker, labels)
    test = _held_out(even, panel, profiles, rates, seed) if len(panel) else None
    known = read_known(windows, even, classes, margin, seed)
    # The network takes long, and can only take a pass away. So it comes last.
    passes_by_labels = (
        test is not None
        and not (known.passes or panel.small_groups)
        and test.upper_bound < test.chance + margin
        and all(
            assess_windows(windows, labels, margin=margin, seed=seed, network=trained).leakage.verdict
            == "pass"
            for trained in sorted({False, network})
        )
    )
    decision = decide(
        test,
        known,
        passes_by_labels,
        record["chance"] + margin,
        compared,
        unaudited,
        faces_could_explain(windows, labels),
    )
    if test:
        record |= _test_fields(test, leak=decision.verdict == "leak")
        record |= {"all_groupings": few_groupings(panel), "small_groups": tuple(panel.small_groups)}
    if decision.reason_code == "identities-alike":
        record |= {
            "balanced_accuracy": known.accuracy,
            "interval": known.interval,
            "upper_bound": known.bound,
            "best_probe": known.probe,
            "chance": 1 / len(groups),
        }
    return IdentityVerdict(
        **decision._asdict(),
        **record,
        known_accuracy=known.accuracy,
        known_bound=known.bound,
        effects=effects(profiles, labels, test.factors if test else None),
        apart=tuple(standing_apart(profiles, labels)),
    )


def decide(
    test: HeldOutTest | None,
    known: Known,
    passes_by_labels: bool,
    line: float,
    compared: float,
    unaudited: Sequence[str],
    faces_explain: bool = False,
) -> Decision:
    """The one place where this verdict is decided. The first rule that applies gives it.

    On the same speech the faintest difference can rank first, so a leak must also reach the `line`.
    """
    passes = known.passes or passes_by_labels
    unseen = test.spreads[test.best].mean if test else 0
    stands_out = test and test.p_value <= ALPHA and unseen > test.chance
    if test and stands_out and not passes and max(unseen, known.accuracy) >= line:
        if test.rates_differ:
            return Decision("inconclusive", "identity-frame-rates")
        if faces_explain:
            return Decision("inconclusive", "face-shape")
        return Decision("leak", "real-grouping")
    if compared < LEAST_COMPARED:
        return Decision("inconclusive", "identity-output-missing")
    if passes and unaudited:
        return Decision("inconclusive", "unaudited-fields")
    if passes:
        return Decision("pass", "identities-alike" if known.passes else "many-identities")
    if faces_explain:
        return Decision("inconclusive", "face-shape")
    if known.interval[0] < line:
        return Decision("inconclusive", "few-utterances")
    if not test or len(test.factors) < 1 / ALPHA:
        return Decision("inconclusive", "few-groupings")
    return Decision("inconclusive", "like-other-groupings")


def _held_out(
    even: Stretches, panel: Panel, profiles: Profiles, rates: Mapping[str, float], seed: int
) -> HeldOutTest:
    groupings = other_groupings(panel, np.random.default_rng([seed, 4]))
    readings = read(CLOSED_FORM, Sample.of_motion(even).features(panel), groupings, seed)
    factors = log_bayes_factors(profiles, np.isin(even.speakers, panel.ids), groupings)
    spreads = {each.name: BalancedMean.of(each.scores[0], panel.classes) for each in readings}
    made_at = np.array([[round(rates.get(name, FPS))] for name in panel.ids], float)
    by_rate = explained_share(made_at * (np.ptp(made_at) >= RESOLUTIONS["frame_rate"]), groupings)[:, 0]
    rates_differ = bool(tail_share(by_rate, by_rate[0]) <= DIFFERS)
    return HeldOutTest(spreads, 1 / len(panel.groups), factors, p_value(factors, readings), rates_differ)


def _test_fields(test: HeldOutTest, *, leak: bool) -> dict[str, Any]:
    return {
        "balanced_accuracy": test.spreads[test.best].mean,
        "interval": interval_of_best(test.spreads.values(), test.chance, test.p_value, leak=leak),
        "upper_bound": test.upper_bound,
        "best_probe": test.best,
        "chance": test.chance,
        "p_value": test.p_value,
        "detectable": test.p_value <= ALPHA,
        "groupings": len(test.factors),
        "rank": round(test.p_value * len(test.factors)),
    }
