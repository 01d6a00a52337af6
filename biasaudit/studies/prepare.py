"""From rating files to the table that the statistics take: read, name, check and screen."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from biasaudit.core.errors import InputError, listing
from biasaudit.core.files import file_digest
from biasaudit.studies.design import fold
from biasaudit.studies.names import name_ratings
from biasaudit.studies.reading import find_files, read_ratings
from biasaudit.studies.results.study import Participants, Screened
from biasaudit.studies.results.tests import Interval
from biasaudit.studies.scale import find_scale
from biasaudit.studies.screening import check_groups, count_once, describe_participants, pseudonymize, screen
from biasaudit.studies.starter import Inquiry
from biasaudit.studies.tabular.votes import pair_up

VOTE_COLUMNS = {"condition": "left", "versus": "right", "score": "outcome"}


@dataclass(frozen=True)
class Prepared:
    """A study's answers under pseudonyms, those of excluded participants included."""

    rows: pd.DataFrame
    """A row per rating, or per vote with `left`, `right`, `outcome` (the left's share of it) and `weight`."""
    voted: bool
    scale: Interval
    screened: tuple[Screened, ...]
    kept: set[str]
    people: Participants
    simulated: bool
    digests: list[str]


def prepare(sources: Sequence[Path] | pd.DataFrame, inquiry: Inquiry) -> Prepared:
    """Raises `Undecided`, with a starter design, where the sources can be read in more than one way."""
    if isinstance(sources, pd.DataFrame):
        digests = [hashlib.sha256(sources.to_csv().encode()).hexdigest()]
    else:
        sources = find_files(sources)
        digests = sorted(file_digest(file) for file in sources)
    design = inquiry.design
    ratings, platform_scale = read_ratings(sources, inquiry)
    ratings = name_ratings(ratings, design, inquiry)
    if voted := (ratings["kind"] == "vote").any():
        ratings, scale = pair_up(ratings, inquiry), (0.0, 1.0)
    else:
        scale = find_scale(ratings, platform_scale, inquiry)
    ratings = count_once(pseudonymize(ratings, design), inquiry)
    check_groups(ratings)
    screened = screen(ratings, design, scale, inquiry)
    kept = set(ratings["participant"]) - {entry.participant for entry in screened if entry.excluded}
    if not kept:
        raise InputError(
            f"Screening excludes every participant ({listing(sorted({e.reasons[0] for e in screened}), 3)}), "
            "so there is nothing to analyze. Check the rules under [screening] in the design file."
        )
    return Prepared(
        rows=ratings.rename(columns=VOTE_COLUMNS if voted else {}).reset_index(drop=True),
        voted=voted,
        scale=scale,
        screened=screened,
        kept=kept,
        people=describe_participants(ratings, kept, inquiry),
        simulated=design.simulated or any(fold(n).startswith("simulated") for n in set(ratings["test"])),
        digests=digests,
    )
