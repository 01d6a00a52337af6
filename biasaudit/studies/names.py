"""Criteria, scenes and conditions from the names of trials and stimuli, and from the design."""

import difflib
import re
from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from biasaudit.core.errors import InputError, counted, listing, raise_problems
from biasaudit.core.groups import GENDER_SPELLINGS, merge_spellings
from biasaudit.studies.design import Design, fold, natural, suggest
from biasaudit.studies.reference import count_misses
from biasaudit.studies.remarks import Remarks
from biasaudit.studies.words import ATTENTION_CHECK, CRITERIA, PRACTICE

SOUND_CHECK = "test_page"
DEFAULT_CRITERION = "score"
MOST_CONDITIONS = 500
MOST_GROUPS = 12
SPELLED = ("scene", "condition", "criterion", "participant_group")


def name_ratings(ratings: pd.DataFrame, design: Design, remarks: Remarks) -> pd.DataFrame:
    """The chosen ratings under their final names, with `speaker`, `clip_seconds` and `asked`.

    `trial` and `stimulus` keep the files' names. `asked` is the score that an attention check asks for, and
    NaN for any other rating. Attention checks count even on trials that the design leaves out.
    """
    ratings = ratings.assign(**{role: _one_spelling(ratings[role], role, remarks) for role in SPELLED})
    if (sound := _folded(ratings["scene"]) == SOUND_CHECK).any():
        remarks.note(f"Left out the sound check ({SOUND_CHECK}).")
    ratings = ratings.assign(trial=ratings["scene"], stimulus=ratings["condition"])[~sound]
    ratings["asked"] = ratings["condition"].str.extract(ATTENTION_CHECK)[0].astype(float)
    checks, rated = ratings[ratings["asked"].notna()], ratings[ratings["asked"].isna()]
    if rated.empty:
        raise InputError("The files hold only sound checks and attention checks, and no ratings to analyze.")
    rated = _split_names(rated)
    _check_design(rated, design)
    rated = count_misses(_pick_trials(rated, design, remarks), design)
    rated = _speakers(_pick_conditions(rated, design, remarks), design)
    for role, names in (("criterion", design.criteria), ("condition", design.conditions)):
        rated[role] = _lookup(rated[role], names).fillna(rated[role])
    if (number := rated["condition"].nunique()) > MOST_CONDITIONS:
        raise InputError(
            f"There are {number} conditions ({listing(sorted(set(rated['condition'])), 4)}), and the limit "
            f"is {MOST_CONDITIONS}. Check that --condition names the column of systems, not that of videos."
        )
    return pd.concat([rated, checks], ignore_index=True)


def ordered(names: Iterable[str], first: Mapping[str, str] | None = None) -> tuple[str, ...]:
    """Names in the order of the design's section, then in natural order."""
    present = set(names)
    listed = [name for name in (first or {}).values() if name in present]
    return tuple(dict.fromkeys([*listed, *sorted(present, key=natural)]))


def _folded(names: pd.Series) -> pd.Series:
    return names.map({name: fold(name) for name in names.unique()})


def _lookup(names: pd.Series, table: Mapping[str, object]) -> pd.Series:
    return _folded(names).map({fold(name): value for name, value in table.items()}).astype(object)


def _one_spelling(names: pd.Series, role: str, remarks: Remarks) -> pd.Series:
    counts = names.value_counts()
    usual: dict[str, str] = {}
    for name in sorted(counts.index, key=lambda name: (-counts[name], name)):
        usual.setdefault(fold(name), name)
    if others := sorted(set(counts.index) - set(usual.values())):
        remarks.note(
            f"Merged {role} names that differ from another only in case or spacing: {listing(others)}."
        )
    return _folded(names).map(usual)


def _split_names(rated: pd.DataFrame) -> pd.DataFrame:
    """Take `<scene>_<criterion>` and `<letter>_<condition>_<scene>` apart."""
    parts = []
    for (trial, criterion), page in rated.groupby(["trial", "criterion"]):
        stimuli = list(page["condition"].unique())
        scene, _, last = trial.rpartition("_")
        if criterion or not scene or not (fold(last) in CRITERIA or _is_criterion(last, scene, stimuli)):
            scene, last = trial, criterion
        conditions = [_without(stimulus, scene) for stimulus in stimuli]
        letters = {fold(condition[:2]) for condition in conditions}
        if last != criterion and letters in ({"b_"}, {"s_"}, {f"{fold(last[:1])}_"}):
            conditions = [condition[2:] or condition for condition in conditions]
        for stimulus, condition in zip(stimuli, conditions, strict=True):
            parts.append((trial, criterion, stimulus, scene, last or DEFAULT_CRITERION, condition))
    keys = ["trial", "criterion", "condition"]
    split = rated[keys].merge(pd.DataFrame(parts, columns=[*keys, "s", "k", "c"]), how="left")
    names = {"scene": split["s"], "criterion": split["k"], "condition": split["c"]}
    return rated.reset_index(drop=True).assign(
        **{role: _one_spelling(values, role, Remarks()) for role, values in names.items()}
    )


def _without(stimulus: str, scene: str) -> str:
    name = re.escape(scene)
    return re.sub(rf"^{name}_(?=.)|(?<=.)_{name}$", "", stimulus, flags=re.IGNORECASE) if scene else stimulus


def _is_criterion(word: str, scene: str, stimuli: Collection[str]) -> bool:
    """Whether stimuli end in the trial's name without its last word, as the interface's do."""
    return word.isalpha() and all(fold(stimulus).endswith(f"_{fold(scene)}") for stimulus in stimuli)


def _check_design(rated: pd.DataFrame, design: Design) -> None:
    problems = []
    conditions = set(rated["condition"])
    either = conditions | set(design.conditions.values())
    for section, listed, present in (
        ("[criteria]", design.criteria, set(rated["criterion"])),
        ("[conditions]", design.conditions, conditions),
        ("[scenes]", design.scenes, set(rated["scene"]) - {""}),
        ("skip_conditions", design.skip_conditions, either),
        ("[no_worse]", dict.fromkeys(name for pair in design.no_worse.pairs for name in pair), either),
    ):
        known = set(map(fold, present))
        problems += [
            f"The design names {name!r} in {section}, but the ratings have no such name. "
            + (suggest(name, present) if present else "Name the column of scenes with --scene.")
            for name in listed
            if fold(name) not in known
        ]
    problems += [
        f"The design picks trials by {pattern!r}, which fits none. {suggest(pattern, set(rated['trial']))}"
        for pattern in (*design.trials, *design.skip_trials)
        if fold(pattern) != SOUND_CHECK and not _fits(rated, [pattern]).any()
    ]
    unnamed = set(map(fold, conditions)) - set(map(fold, design.conditions))
    problems += [
        f"The design gives {code} the name {name!r}, which another condition has. Choose another name, or "
        "list both in [conditions] to merge them."
        for code, name in design.conditions.items()
        if fold(name) in unnamed
    ]
    raise_problems("The design", problems)


def _fits(rated: pd.DataFrame, patterns: Collection[str]) -> pd.Series:
    def fitting(names: pd.Series) -> pd.Series:
        def fits(name: str, pattern: str) -> bool:
            return name == pattern or fnmatchcase(name, pattern)

        return names.isin([n for n in names.unique() if any(fits(fold(n), fold(p)) for p in patterns)])

    return fitting(rated["trial"]) | fitting(rated["scene"])


def _pick_trials(rated: pd.DataFrame, design: Design, remarks: Remarks) -> pd.DataFrame:
    keep = _fits(rated, design.trials or ["*"]) & ~_fits(rated, design.skip_trials)
    if not keep.all():
        left = ordered(rated["trial"][~keep])
        remarks.note(f"Left out {counted(len(left), 'trial')}, as the design says: {listing(left)}.")
    return rated[keep]


def _pick_conditions(rated: pd.DataFrame, design: Design, remarks: Remarks) -> pd.DataFrame:
    skipped = set(map(fold, design.skip_conditions))
    skipped |= {fold(code) for code, name in design.conditions.items() if fold(name) in skipped}
    if (skip := _folded(rated["condition"]).isin(skipped)).any():
        remarks.note(
            f"Left out conditions, as the design says: {listing(ordered(rated['condition'][skip]))}."
        )
    if (rated := rated[~skip]).empty:
        raise InputError("The design leaves out every rating. Check trials, skip_trials and skip_conditions.")
    practice = re.compile(rf"(?<![a-z])({PRACTICE})(?![a-z])", re.IGNORECASE)
    if found := [trial for trial in ordered(rated["trial"]) if practice.search(trial)]:
        remarks.warn(
            "practice-trial",
            f"Trials named like practice were analyzed: {listing(found)}.",
            "Practice ratings are seldom meant to count.",
            "List them under skip_trials in a design file.",
        )
    return rated


def _speakers(rated: pd.DataFrame, design: Design) -> pd.DataFrame:
    """Add each scene's speaker gender, speaker and length."""

    def stated(field: str) -> pd.Series:
        return _lookup(rated["scene"], {name: getattr(s, field) for name, s in design.scenes.items()})

    written = stated("gender").fillna(rated["speaker_gender"]).astype(str)
    genders = written.map(merge_spellings(written.tolist(), "gender")).fillna("").astype(str)
    seconds = stated("seconds").astype(float).fillna(design.screening.clip_seconds or np.nan)
    speakers = stated("speaker").fillna("").astype(str).map(fold)
    rated = rated.assign(speaker_gender=genders, speaker=speakers, clip_seconds=seconds)
    for column, what in (("speaker_gender", "speaker's gender"), ("speaker", "speaker")):
        if (lacking := rated[column] == "").any() and not lacking.all():
            raise InputError(
                f"The {what} is given for some scenes, not for {listing(ordered(rated['scene'][lacking]))}. "
                "Add them under [scenes] in the design file, or leave them out with skip_trials."
            )
    for name in sorted(set(genders) - set(GENDER_SPELLINGS)):
        if difflib.get_close_matches(fold(name), GENDER_SPELLINGS, cutoff=0.8):
            raise InputError(f"A speaker's gender is {name!r}. {suggest(name, GENDER_SPELLINGS)}")
    if genders.nunique() > MOST_GROUPS:
        raise InputError(f"There are {genders.nunique()} speaker genders, and the limit is {MOST_GROUPS}.")
    for unit in ("scene", "speaker"):
        mixed = rated[rated[unit] != ""].groupby(unit)["speaker_gender"].nunique() > 1
        if mixed.any():
            raise InputError(
                f"The {unit} {mixed.idxmax()!r} has more than one speaker gender. Give each {unit} its own "
                "name, and check that the gender is the speaker's, not the participant's."
            )
    return rated
