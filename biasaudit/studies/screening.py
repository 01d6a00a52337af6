"""Who is analyzed: pseudonyms, double submissions, attention checks and flags."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterator

import pandas as pd

from biasaudit.core.errors import InputError, counted
from biasaudit.core.groups import GENDER_SPELLINGS, merge_spellings
from biasaudit.core.progress import log
from biasaudit.core.tables import to_numbers
from biasaudit.studies.design import Design, fold
from biasaudit.studies.platforms.webmushra import INTERFACE
from biasaudit.studies.reference import missed_reference
from biasaudit.studies.remarks import Remarks, place
from biasaudit.studies.results.study import Participants, Screened
from biasaudit.studies.results.tests import Interval

RATING = ["participant", "criterion", "scene", "speaker_gender", "condition"]
SLIDER_START = 100
TOLERANCE_PERCENT = 3
FEWEST_TO_FLAG = 3
SHARE_OF_CLIPS = 0.9
"""A page is too fast under this share of its clips' length, which is seldom known to the second."""
SHARE_OF_USUAL = 0.2
AGES = (5, 120)
FEWEST_AGES = 3


def pseudonymize(ratings: pd.DataFrame, design: Design) -> pd.DataFrame:
    """Replace ids by P01, P02, ..., add `listed` (excluded by the design), and sort.

    The numbers follow a hash of each participant's scores, so they tell nothing of ids, files or row order.
    """
    ids = ratings["participant"].map(fold)
    for name in design.screening.exclude:
        if not (ids == fold(name)).any():
            raise InputError(f"The design excludes {name!r}, but no participant has that id in the files.")
    content = pd.util.hash_pandas_object(ratings[["trial", "stimulus", "score"]], index=False)
    digests = {
        name: hashlib.sha256(repr(sorted(set(rows))).encode()).digest() for name, rows in content.groupby(ids)
    }
    width = max(2, len(str(len(digests))))
    order = sorted(digests, key=lambda name: (digests[name], name))
    pseudonyms = {name: f"P{number:0{width}}" for number, name in enumerate(order, start=1)}
    listed = ids.isin([fold(name) for name in design.screening.exclude])
    named = ratings.assign(participant=ids.map(pseudonyms), listed=listed)
    return named.sort_values([*RATING, "score", "seconds", "file", "line"], ignore_index=True)


def count_once(ratings: pd.DataFrame, remarks: Remarks) -> pd.DataFrame:
    """Drop the copies that a second submission made, and say where ratings will be averaged."""
    same = [*RATING, "trial", "score", *(["versus"] if "versus" in ratings else [])]
    copies = ratings.groupby(same, dropna=False)["line"].transform("size")
    told_apart = (ratings["trial"] != "") | ratings["wide"]
    resent = ((copies > 1) & told_apart).groupby(ratings["participant"]).transform("all")
    if resent.any():
        senders = counted(ratings["participant"][resent].nunique(), "participant")
        remarks.note(f"{senders} sent the same ratings more than once; they count once.")
    ratings = ratings[~(resent & ratings.duplicated(same))]
    scored = ratings[ratings["score"].notna() & ratings["asked"].isna()]
    repeats = scored[scored.duplicated(RATING, keep=False)]
    if repeats.empty or ratings["kind"].isin(["vote", "detection"]).any():
        return ratings
    kinds = repeats.groupby(RATING)[["file", "score"]].transform("nunique")
    if (clash := repeats[(kinds > 1).all(axis=1)]).size:
        first = clash.iloc[0]
        second = clash[(clash[RATING] == first[RATING]).all(axis=1) & (clash["file"] != first["file"])].iloc[
            0
        ]
        raise InputError(
            f"{_place(first)} and {_place(second)}: one participant id has two scores for one stimulus. "
            "If these are two people, give them different ids. If not, keep one file, or join the two to "
            "have the scores averaged."
        )
    if (repeats["scene"] == "").all():
        remarks.warn(
            "no-scenes",
            "Participants rated a condition several times, and no column names the scene. Those ratings "
            "were averaged.",
            "Whether the conditions were rated on the same scenes and criterion cannot be checked.",
            "Name the columns with --scene and --criterion.",
        )
    else:
        log.info("The first stimulus that a participant rated more than once: %s.", _place(repeats.iloc[0]))
        remarks.warn(
            "repeated-ratings",
            f"{counted(repeats['participant'].nunique(), 'participant')} rated a stimulus more than once "
            f"({counted(len(repeats), 'rating')}). Each such stimulus counts once, with its mean.",
            "That is right for planned repeats, and wrong for two people with one id or for two criteria.",
            "Give each person an id, and name a column of criteria with --criterion.",
        )
    return ratings


def check_groups(ratings: pd.DataFrame) -> None:
    """Refuse groups of participants unless everyone is in exactly one."""
    groups = ratings["participant_group"]
    unclear = (groups == "") | (groups != groups.groupby(ratings["participant"]).transform("first"))
    if (groups != "").any() and (unclear := unclear & ratings["score"].notna()).any():
        raise InputError(
            f"{_place(ratings[unclear].iloc[0])}: the participant_group is blank, or unlike that on the "
            "participant's other rows. Give each participant one group."
        )


def screen(ratings: pd.DataFrame, design: Design, scale: Interval, remarks: Remarks) -> tuple[Screened, ...]:
    """Those who are excluded or flagged, with the reasons. Where they stand in the files is logged."""
    rules = design.screening
    scored = ratings[ratings["asked"].isna() & ratings["score"].notna()]
    silent = set(ratings["participant"]) - set(scored["participant"])
    reasons, excluded = defaultdict(list), set()
    for found, excludes in (
        (
            ((name, "listed in the design file") for name in set(ratings["participant"][ratings["listed"]])),
            True,
        ),
        (((name, "gave no score") for name in silent), True),
        (_failed_checks(ratings, design, scale, remarks), True),
        (ratings.loc[ratings["fault"] != "", ["participant", "fault"]].drop_duplicates().to_numpy(), True),
        (missed_reference(ratings, design, scale, remarks), rules.hidden_reference == "exclude"),
        (_unmoved(scored[scored["kind"] == "rating"]), rules.unmoved == "exclude"),
        (_too_fast(ratings, design, remarks), rules.too_fast == "exclude"),
    ):
        for name, reason in found:
            reasons[name].append(reason)
            if excludes:
                excluded.add(name)
    first = ratings.sort_values(["file", "line"]).drop_duplicates("participant").set_index("participant")
    for name in sorted(reasons):
        action = "Excluded" if name in excluded else "Flagged and kept"
        log.info("%s: %s (%s): %s.", action, name, _place(first.loc[name]), "; ".join(reasons[name]))
    return tuple(
        Screened(participant=name, excluded=name in excluded, reasons=tuple(reasons[name]))
        for name in sorted(reasons)
    )


def describe_participants(ratings: pd.DataFrame, analyzed: Collection[str], remarks: Remarks) -> Participants:
    """Count, age and gender. An answer in the participant's own words is counted, never quoted."""
    answers = {}
    for question in ("age", "gender"):
        given = ratings[ratings[question] != ""].groupby("participant")[question]
        steady = given.agg(lambda values: values.map(fold).nunique() == 1).astype(bool)
        if len(steady) and steady.mean() < 0.5 and question == "age":
            remarks.warn(
                "shared-ids",
                "The age changes within most participants, so it was not used.",
                "If ids start again in each group, different people were paired as one.",
                "Give each person an id. If the age is the speaker's, list its column under `ignore`.",
            )
        elif len(steady) and steady.mean() < 0.5:
            remarks.note(
                "The gender column changes within participants, so it was not used. If it is the speaker's, "
                "name it as speaker_gender in [columns]."
            )
        answers[question] = given.first()[steady].reindex(sorted(analyzed)).fillna("").astype(str)
    ages = pd.Series(to_numbers(answers["age"]))
    ages = ages[ages.between(*AGES)]
    groups = merge_spellings(answers["gender"].tolist(), "gender")
    labels = [
        "not given" if group is None else group if group in GENDER_SPELLINGS else "another answer"
        for group in map(groups.get, answers["gender"])
    ]
    genders = {name: labels.count(name) for name in (*GENDER_SPELLINGS, "another answer", "not given")}
    enough = len(ages) >= FEWEST_AGES
    return Participants(
        total=ratings["participant"].nunique(),
        analyzed=len(analyzed),
        genders={name: n for name, n in genders.items() if n and genders["not given"] < len(labels)},
        ages_given=len(ages),
        age_mean=ages.mean() if enough else None,
        age_sd=ages.std() if enough else None,
    )


def _place(row: pd.Series) -> str:
    return place(row["file"], row["line"])


def _failed_checks(
    ratings: pd.DataFrame, design: Design, scale: Interval, remarks: Remarks
) -> Iterator[tuple[str, str]]:
    checks = ratings[ratings["asked"].notna()].drop_duplicates(["participant", "trial", "condition", "score"])
    if checks.empty:
        return
    rules = design.screening
    default = TOLERANCE_PERCENT * (scale[1] - scale[0]) / 100
    tolerance = default if rules.check_tolerance is None else rules.check_tolerance
    remarks.note(
        f"Applied {counted(len(checks), 'attention check')}, with a tolerance of {tolerance:g} "
        f"points and {counted(rules.failed_checks_allowed, 'failure')} allowed."
    )
    failed = ~((checks["score"] - checks["asked"]).abs() <= tolerance)
    for name, outcomes in failed.groupby(checks["participant"]):
        if outcomes.sum() > rules.failed_checks_allowed:
            yield name, f"failed {outcomes.sum()} of {counted(len(outcomes), 'attention check')}"


def _unmoved(scored: pd.DataFrame) -> Iterator[tuple[str, str]]:
    sliders = bool((scored["layout"] == INTERFACE).all())
    spans = scored.groupby(["participant", "criterion"])["score"].agg(["min", "max", "size"])
    for name, span in spans.groupby("participant"):
        low = span["min"].min()
        resting = span[sliders & (span["min"] == SLIDER_START) & (span["size"] >= FEWEST_TO_FLAG)]
        if low == span["max"].max() and span["size"].sum() >= FEWEST_TO_FLAG:
            unmoved = sliders and low == SLIDER_START
            yield name, "never moved a slider" if unmoved else "gave every stimulus the same score"
        elif len(resting):
            yield name, f"never moved a slider for {' and '.join(resting.index.get_level_values(1))}"


def _too_fast(ratings: pd.DataFrame, design: Design, remarks: Remarks) -> Iterator[tuple[str, str]]:
    timed = ratings[(ratings["seconds"] >= 0) & ratings["asked"].isna()].drop_duplicates([*RATING, "trial"])
    lengths = design.screening.clip_seconds or any(scene.seconds for scene in design.scenes.values())
    if timed.empty or not timed["seconds"].any():
        if lengths:
            remarks.note("The files hold no rating_time, so nobody's speed was checked.")
        return
    pages = timed.groupby(["participant", "trial"]).agg(
        spent=("seconds", "max"), clips=("clip_seconds", "sum")
    )
    if lengths:
        if unknown := timed["scene"][timed["clip_seconds"].isna()].nunique():
            remarks.note(f"Speed was not checked on {counted(unknown, 'scene')} whose length is not given.")
        for name, fast in (pages["spent"] < SHARE_OF_CLIPS * pages["clips"]).groupby("participant"):
            if fast.any():
                yield (
                    name,
                    f"answered faster than the clips last on {fast.sum()} of {counted(len(fast), 'page')}",
                )
        return
    remarks.note(
        "The clips' length is not given (clip_seconds in a design file), so speed was only compared "
        "between participants."
    )
    pace = (
        (pages["spent"] / pages["spent"].groupby("trial").transform("median")).groupby("participant").median()
    )
    for name, share in pace[pace < SHARE_OF_USUAL].items():
        yield name, f"answered fast, in {share:.0%} of the usual time a page"
