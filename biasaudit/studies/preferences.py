"""Pairwise preferences: Bradley-Terry strengths and Elo ratings, with the participant as the unit."""

import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import special

from biasaudit.core.errors import counted, listing
from biasaudit.core.results import Estimate
from biasaudit.stats.corrections import corrected, holm
from biasaudit.stats.intervals import t_estimate
from biasaudit.studies.crossed import with_verdicts
from biasaudit.studies.inference import NEGLIGIBLE, contrast, listed_pairs, listing_statement
from biasaudit.studies.names import ordered
from biasaudit.studies.results.choices import HeadToHead, Preferences, Strength
from biasaudit.studies.results.tests import ALPHA, Contrast, Interval
from biasaudit.studies.vote_claims import FEWEST_VOTERS, vote_claims
from biasaudit.studies.votes import Votes

SEED = 0
ELO_CENTER = 1000
ELO_PER_LOG = 400 / math.log(10)
Estimates = dict[str, tuple[Estimate, Interval | None]]
"""Each condition's log-strength, and the percentiles of its resamples."""


def analyze_votes(
    rows: pd.DataFrame, participants: Collection[str], criteria: Mapping[str, str] | None = None
) -> tuple[Preferences, ...]:
    """The preferences on each criterion on which these participants voted."""
    rows = rows[rows["participant"].isin(participants) & rows["outcome"].notna()]
    found = [
        _preferences(name, Votes(rows[rows["criterion"] == name]))
        for name in ordered(rows["criterion"].unique(), criteria)
    ]
    claims = with_verdicts([each.gender_claim for each in found])
    return tuple(each.model_copy(update={"gender_claim": c}) for each, c in zip(found, claims, strict=True))


def _preferences(criterion: str, votes: Votes) -> Preferences:
    tiers = votes.tiers()
    statements = _tier_statements(votes, tiers) + listing_statement(len(votes.conditions))
    fitted = [votes.among(tier) for tier in tiers if len(tier) > 1]
    estimates: Estimates = {}
    tests: list[Contrast] = []
    resamples = [_fit(tier, estimates, tests, statements) for tier in fitted]
    largest = max(fitted, key=lambda tier: len(tier.conditions), default=None)
    if largest and len(tiers) > 1:
        statements.append(f"Claims beyond these scenes are about {listing(largest.conditions, 12)} alone.")
    new_scenes, claim = vote_claims(votes, largest)
    strengths = _strengths(votes, tiers, estimates)
    return Preferences(
        criterion=criterion,
        participants=votes.voter.max() + 1,
        votes=len(votes.rows),
        ties=np.sum(votes.outcome == 0.5),
        strong=int(np.sum(votes.weight > 1)),
        weighted_wins=False,
        resamples=min(filter(None, resamples), default=0),
        strengths=strengths,
        contrasts=tuple(corrected(tests, sum(math.comb(len(tier), 2) for tier in tiers))),
        head_to_head=_head_to_head(votes, [strength.condition for strength in strengths]),
        new_scenes=new_scenes,
        gender_claim=claim,
        statements=tuple(statements),
    )


def _fit(votes: Votes, estimates: Estimates, tests: list[Contrast], statements: list[str]) -> int:
    """Add one tier's strengths and contrasts. Returns the number of resamples behind them."""
    names, strengths = votes.conditions, votes.pairs.fit(votes.wins)[0]
    estimates |= {
        name: (Estimate(value=v, interval=None), None) for name, v in zip(names, strengths, strict=True)
    }
    voters = votes.seen_by(votes.voter).sum(axis=0)
    enough = voters >= FEWEST_VOTERS
    if not enough.all():
        few = listing(list(np.array(names)[~enough]))
        statements.append(f"No interval or test for {few}: it takes {FEWEST_VOTERS} participants' votes.")
    if not enough.any():
        return 0
    draws, infinite = votes.pairs.resample(votes.tally(votes.voter), strengths, np.random.default_rng(SEED))
    if infinite > ALPHA / 2:
        statements.append(
            f"In {infinite:.0%} of the resamples, some condition never lost, never won or had no vote. It "
            "got a tie added to its pairs, so the intervals are rough."
        )
    for index in np.flatnonzero(enough & (np.ptp(draws, axis=0) > NEGLIGIBLE)):
        own, people = draws[:, index], voters[index]
        estimate = t_estimate(strengths[index], _error(own, people), people - 1)
        estimates[names[index]] = estimate, tuple(np.quantile(own, [ALPHA / 2, 1 - ALPHA / 2]))
    for i, j in listed_pairs(strengths):
        fewer = min(voters[i], voters[j])
        if fewer >= FEWEST_VOTERS and (error := _error(draws[:, i] - draws[:, j], fewer)) > NEGLIGIBLE:
            numbers = strengths[i] - strengths[j], error, fewer - 1
            tests.append(contrast("conditions", None, names[i], names[j], *numbers))
    return len(draws)


def _error(draws: np.ndarray, people: int) -> float:
    """Resamples of n people vary less than samples do, by (n - 1) / n."""
    return float(np.std(draws) * (people / (people - 1)) ** 0.5)


def _strengths(votes: Votes, tiers: Sequence[Sequence[str]], estimates: Estimates) -> tuple[Strength, ...]:
    shares, voters = votes.shares(), votes.seen_by(votes.voter).sum(axis=0)
    genders = {str(name): Votes(rows).shares() for name, rows in votes.rows.groupby("speaker_gender") if name}
    index, counts = {name: i for i, name in enumerate(votes.conditions)}, np.bincount(votes.sides.ravel())
    return tuple(
        Strength(
            condition=name,
            tier=number,
            votes=counts[index[name]],
            participants=voters[index[name]],
            wins=shares[name],
            log_strength=estimates[name][0] if name in estimates else None,
            elo=_elo(estimates[name][0]) if name in estimates else None,
            percentiles=estimates[name][1] if name in estimates else None,
            wins_by_gender={gender: own[name] for gender, own in genders.items() if name in own},
        )
        for number, tier in enumerate(tiers, start=1)
        for name in sorted(tier, key=lambda name: -estimates[name][0].value if name in estimates else 0)
    )


def _elo(strength: Estimate) -> Estimate:
    value, *ends = (ELO_CENTER + ELO_PER_LOG * x for x in (strength.value, *(strength.interval or ())))
    return Estimate(value=value, interval=(ends[0], ends[1]) if ends else None)


def _head_to_head(votes: Votes, ranking: Sequence[str]) -> tuple[HeadToHead, ...]:
    """The listed pairs that met, with the higher in `ranking` first."""
    place = pd.Index(ranking).get_indexer(votes.conditions)[np.sort(votes.sides)]
    lead = (2 * votes.outcome - 1) * np.sign(place[:, 1] - place[:, 0])
    rows = pd.DataFrame({"first": place.min(axis=1), "second": place.max(axis=1), "voter": votes.voter})
    rows = rows.assign(wins=lead > 0, ties=lead == 0, losses=lead < 0, lead=lead * votes.weight)
    people = rows.groupby(["first", "second", "voter"]).sum()
    people = people.assign(for_first=people["lead"] > 0, for_second=people["lead"] < 0).drop(columns="lead")
    pairs = people.groupby(["first", "second"]).sum()
    sides = pairs[["for_first", "for_second"]].to_numpy()
    p = np.minimum(2 * special.bdtr(sides.min(axis=1), sides.sum(axis=1), 0.5), 1)
    pairs = pairs.assign(p=p, p_holm=holm(p.tolist()))
    listed = pairs[pairs.index.isin(listed_pairs(-np.arange(len(ranking))))]
    return tuple(
        HeadToHead(first=ranking[first], second=ranking[second], **counts)
        for (first, second), counts in listed.to_dict("index").items()
    )


def _tier_statements(votes: Votes, tiers: Sequence[Sequence[str]]) -> list[str]:
    statements, shares, size = [], votes.shares(), len(votes.conditions)
    for outcome, share in (("lost", 1), ("won", 0)):
        if names := [name for name in votes.conditions if shares[name] == share]:
            statements.append(
                f"{listing(names)} never {outcome} or tied, and so can have no finite strength. The votes on "
                "each pair still have a sign test."
            )
    linked = votes.pairs.components(np.ones_like(votes.wins))[0]
    if np.ptp(linked):
        sets = [listing(list(np.array(votes.conditions)[linked == label])) for label in np.unique(linked)]
        statements.append(
            "These sets of conditions were never compared, not even through others, so the votes cannot rank "
            f"one against another: {listing([f'({names})' for names in sets])}."
        )
    elif unmet := math.comb(size, 2) - len(votes.pairs.first):
        statements.append(
            f"{counted(unmet, 'pair')} of conditions never met. How they compare rests on the model and on "
            "their common opponents."
        )
    if len(tiers) > 1:
        statements.append(
            f"The conditions fall into {len(tiers)} tiers. None beat or tied one of an earlier tier. "
            "Strengths and Elo ratings can be compared only within a tier."
        )
    return statements
