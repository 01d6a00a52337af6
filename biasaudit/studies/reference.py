"""MUSHRA's post-screening on the hidden reference and the mid anchor, as in ITU-R BS.1534-3."""

from collections.abc import Iterator

import pandas as pd

from biasaudit.core.errors import InputError, counted
from biasaudit.studies.design import Design, fold, suggest
from biasaudit.studies.remarks import Remarks
from biasaudit.studies.results.tests import Interval

NAMES = {
    "reference": ("reference", "ref", "hidden reference", "hidden_reference", "hidden_ref", "hiddenref"),
    "mid_anchor": ("anchor70", "anchor_70", "lp70", "mid anchor", "mid_anchor", "midanchor"),
}
"""The usual names of each, by the key under [screening] that can state another."""
RULES = {"reference": "rated the hidden reference under 90", "mid_anchor": "rated the mid anchor over 90"}
LIMIT, MOST_PERCENT = 90, 15
UNDEGRADED_SHARE = 0.25
"""A trial on which more of the participants put the anchor over the limit counts against none of them."""


def count_misses(rated: pd.DataFrame, design: Design) -> pd.DataFrame:
    """Add each participant's number of `<rule>_trials`, and of `<rule>_misses` among them.

    This comes before conditions are left out, so that the rules hold where their conditions are not analyzed.
    """
    conditions, counts = rated["condition"].unique(), dict[str, pd.Series]()
    shown = {fold(code): fold(name) for code, name in design.conditions.items()}
    for rule, usual in NAMES.items():
        stated = getattr(design.screening, rule)
        wanted = {fold(stated)} if stated else set(usual)
        names = [name for name in conditions if {fold(name), shown.get(fold(name))} & wanted]
        if not names and (stated or (rule == "reference" and design.screening.hidden_reference == "exclude")):
            what = "hidden reference" if rule == "reference" else "mid anchor"
            raise InputError(
                f"No condition is called {stated or usual[0]!r}. Name the {what} as `{rule}` under "
                f"[screening]. {suggest(stated or usual[0], conditions)}"
            )
        scores = rated[rated["condition"].isin(names) & rated["score"].notna()]
        scores = scores[
            ~((scores["trial"] != "") & scores.duplicated(["participant", "trial", "criterion", "score"]))
        ]
        missed = scores["score"] < LIMIT if rule == "reference" else scores["score"] > LIMIT
        if rule == "mid_anchor":
            missed &= (
                missed.groupby([scores["trial"], scores["criterion"]]).transform("mean") <= UNDEGRADED_SHARE
            )
        misses = missed.groupby(scores["participant"].map(fold))
        people = rated["participant"].map(fold) if names else rated["participant"]
        counts |= {f"{rule}_trials": people.map(misses.size()), f"{rule}_misses": people.map(misses.sum())}
    return rated.assign(**counts)


def missed_reference(
    ratings: pd.DataFrame, design: Design, scale: Interval, remarks: Remarks
) -> Iterator[tuple[str, str]]:
    """The participants who fail a rule, with their count of trials."""
    applied = design.screening.hidden_reference == "exclude"
    if applied and scale != (0, 100):
        raise InputError(
            f"hidden_reference needs a scale of 0 to 100, and this is {scale[0]:g} to {scale[1]:g}."
        )
    for rule, fault in RULES.items() if scale == (0, 100) else ():
        counts = ratings.groupby("participant")[[f"{rule}_misses", f"{rule}_trials"]].first().dropna()
        if counts.empty:
            continue
        failing = counts[100 * counts.iloc[:, 0] > MOST_PERCENT * counts.iloc[:, 1]].astype(int)
        found = f"{len(failing)} of {counted(len(counts), 'participant')} {fault} in more than 15% of trials"
        outcome = ", and were excluded" if applied and len(failing) else ""
        remarks.note(f"Post-screening (ITU-R BS.1534): {found}{outcome}.")
        if len(failing) and not applied:
            remarks.warn(
                "hidden-reference",
                f"{found}, and stayed in.",
                "In a MUSHRA test, ITU-R BS.1534 excludes them.",
                'To do so, write hidden_reference = "exclude" under [screening] in a design file.',
            )
        for name, (misses, trials) in failing.iterrows():
            yield name, f"{fault} in {misses} of {counted(trials, 'trial')}"
