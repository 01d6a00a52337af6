"""The tables of studies in which participants choose: pairwise votes, and telling a reference apart."""

from collections.abc import Iterator

from biasaudit.core.results import Estimate
from biasaudit.report.study_tables import HOLM, contrast_table
from biasaudit.report.tables import Column, P, Table, share
from biasaudit.studies.results.choices import Detection, Preferences


def vote_tables(found: Preferences) -> Iterator[Table]:
    """Those with no rows too."""
    strengths, wins = found.strengths, share("Wins")
    counting = "A tie is half a win."
    if found.strong:
        counting += " A strong vote counts twice in the strengths"
        counting += (
            " and in the share of wins." if found.weighted_wins else ", and once in the share of wins."
        )
    yield Table(
        "strengths",
        "Bradley-Terry strengths and Elo ratings",
        ["Condition", "Tier", "Votes", wins, "Log-strength", Column("Elo", 0)],
        [(s.condition, s.tier, s.votes, s.wins, s.log_strength, s.elo) for s in strengths],
        "The 95% intervals resample participants. Compare strengths only within a tier; a condition that is "
        "alone in its tier has none. A lead of 400 Elo points means odds of 10 to 1. " + counting,
    )
    yield Table(
        "percentiles",
        "Percentiles of the resampled log-strengths",
        ["Condition", "2.5%", "97.5%"],
        [(s.condition, *s.percentiles) for s in strengths if s.percentiles],
        "Leaderboards give these as 95% intervals. With few participants they are too short for that.",
    )
    note = "First minus second, with an uncorrected 95% interval. Errors come from resampling participants."
    yield contrast_table("strength_contrasts", "Differences of log-strength", found.contrasts, note)
    yield Table(
        "head_to_head",
        "Votes on each pair",
        ["First", "Second", "Wins", "Ties", "Losses", "For first", "For second", P, HOLM],
        [tuple(dict(pair).values()) for pair in found.head_to_head],
        "Wins, ties and losses count the first's votes. For first and For second count participants whose "
        f"votes favored that side{' (a strong one as two)' if found.strong else ''}. p is their sign test.",
    )
    yield Table(
        "wins_by_gender",
        "Share of wins by speaker gender",
        ["Condition", "Speakers", wins],
        [(s.condition, *won) for s in strengths for won in s.wins_by_gender.items()],
        "These describe the scenes that were voted on, and depend on each condition's opponents. " + counting,
    )


def detection_table(test: Detection) -> Table:
    right = Estimate(value=test.correct / test.trials, interval=test.interval)
    return Table(
        "detection",
        "How often the reference was picked out",
        ["Condition", "Right", "Trials", share("Share"), P, HOLM],
        [(test.condition, test.correct, test.trials, right, test.p, test.p_holm)],
        "Exact two-sided binomial tests against 50%, with 95% intervals. They pool the trials, so they speak "
        "of these participants and clips.",
    )
