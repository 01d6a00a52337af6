"""Names of stimuli, such as `voiceA/utt1.wav`, taken apart by a pattern or by listed words."""

import re
from collections.abc import Collection
from functools import cache

import pandas as pd

from biasaudit.core.errors import InputError, listing
from biasaudit.studies.design import fold, natural
from biasaudit.studies.tabular.sheet import Fields, Sheet
from biasaudit.studies.words import CRITERIA, MEDIA, are_files, are_systems

FIELDS = ("condition", "scene", "criterion", "speaker_gender", "participant")
WORD = r"(?i)(?<![^\W_])(?:{})(?![^\W_])"
PARTS = {
    "criterion": WORD.format("|".join(CRITERIA)),
    "scene": WORD.format(r"(?:scene|clip|video|trial|item|sentence|utterance|track|sequence)[ _-]?\d+"),
    "speaker_gender": WORD.format("female|male|women|men|woman|man"),
}
INTERFACE_NAME = re.compile(r"(?P<criterion>[bs])_(?P<condition>.+?)_(?P<scene>scene.+)", re.IGNORECASE)
LETTERS = {"b": "believability", "s": "synchronization"}
SEPARATORS = " _-.:/()[]"


def match(pattern: str, name: str) -> dict[str, str] | None:
    """The fields of a name. A path need only end in the pattern, and its extension may be left out."""
    path = "/" in pattern or are_files([name])
    fields, expression = _compile(pattern, path)
    if not (found := expression.fullmatch(_bare(name) if path else name)):
        return None
    parts = list(zip(fields, found.groups(), strict=True))
    return {field: "_".join(part for own, part in parts if own == field) for field in fields}


def listed_parts(names: Collection[str], stated: Collection[str] = ()) -> Fields:
    """The fields of names such as `FaceGen_scene1` or `Baseline`, if all name a system. Otherwise none."""
    parts = {name: _split(name) for name in names}
    unstated = {own["condition"] for own in parts.values() if fold(own["condition"]) not in map(fold, stated)}
    fully = all("criterion" in own for own in parts.values())
    alike = len({tuple(sorted(own)) for own in parts.values()}) == 1
    return parts if alike and (fully or are_systems(unstated)) and not are_files(names) else {}


def find_stimuli(sheet: Sheet) -> None:
    """Give the role of stimulus to the one column that names media files, if no column has it yet."""
    if sheet.has("stimulus", "left"):
        return
    columns = sheet.free(sheet.wording or ())
    if not sheet.chosen.scene and not (sheet.chosen.each_column and not sheet.chosen.pattern):
        columns += sheet.columns_of("scene")
    files = {c: len(sheet.values(c)) for c in columns if are_files(sheet.values(c)[:50]) and sheet.varies(c)}
    # Of a test clip and its reference, the first tells which the second is, and so has more values.
    if len(most := [column for column in files if files[column] == max(files.values())]) == 1:
        if most == sheet.columns_of("scene"):
            del sheet.roles["scene"]
        sheet.roles["stimulus"] = most[0]


def name_stimuli(sheet: Sheet, frame: pd.DataFrame, fields: Fields) -> pd.DataFrame:
    """Fill in the conditions and scenes that the names of the stimuli down a column hold."""
    source = "stimulus" if sheet.has("stimulus") else "condition"
    names, pattern = frame[source], sheet.chosen.pattern
    different = [name for name in names.unique() if name]
    in_header = any("condition" in own for own in fields.values())
    beside = source == "stimulus" and (sheet.has("condition") or in_header)
    if pattern and different and (not fields or (not in_header and "{condition}" in pattern)):
        parts = _by_pattern(sheet, names, pattern)
    elif beside:
        parts = pd.DataFrame({"scene": _scenes(list(zip(names, frame["condition"], strict=True)))})
    elif known := _known_parts(sheet, different):
        parts = pd.DataFrame([known.get(name, {}) for name in names])
    elif source == "condition" and not are_files(different) and not _hold_scenes(sheet, different):
        return frame
    elif fields and sheet.has("speaker_gender") and all(_bare(name).isalnum() for name in different):
        parts = pd.DataFrame({"scene": names})
    else:
        sheet.ask(
            f"names such as {different[0]!r} do not say which part of them is the condition.",
            "Name the column of conditions, or give the `pattern` of the names. A field that stands twice is "
            'joined, and a * is averaged over. With "{condition}", each whole name is a condition.',
        )
    empty = [role for role in parts if role == source or (frame[role] == "").all()]
    return frame.assign(**{role: parts[role].fillna("").to_numpy() for role in empty})


def _hold_scenes(sheet: Sheet, names: list[str]) -> bool:
    return bool(names) and not sheet.has("scene") and all("scene" in _split(name) for name in names)


def _known_parts(sheet: Sheet, names: list[str]) -> Fields:
    """The fields of names that are made of listed words, or follow their platform's convention."""
    if not are_files(names):
        whole = sheet.has("scene") and sheet.has("stimulus")
        parts = {} if sheet.has("scene") else listed_parts(names, sheet.design.conditions)
        return {name: {"condition": name} for name in names} if whole else parts
    paths = [_bare(name).split("/") for name in names]
    if not sheet.platform or len({tuple(path[:-2]) for path in paths}) > 1:
        return {}
    folders = ["".join(path[-2:-1]) for path in paths]
    codes = [re.findall(WORD.format(r"c\d+"), path[-1]) for path in paths]  # The P.808 toolkit's naming.
    if len(set(folders)) == 1 and all(len(own) == 1 for own in codes):
        conditions = [own[0] for own in codes]
    elif len(set(folders)) > 1 and are_systems(folders):
        conditions = folders
    else:
        return {}
    sheet.inquiry.note("The conditions were read from the names of the stimuli.")
    return {
        name: {"condition": condition, "scene": _without(path[-1], condition)}
        for name, path, condition in zip(names, paths, conditions, strict=True)
    }


def _by_pattern(sheet: Sheet, names: pd.Series, pattern: str) -> pd.DataFrame:
    """The fields of each name down a column. One that does not fit must be listed under skip_conditions."""
    skipped = {"", *map(fold, sheet.design.skip_conditions)}
    fields: Fields = {}
    unused: dict[str, set[frozenset[str]]] = {}
    for name in names.unique():
        if not (found := match(pattern, name)) and fold(name) not in skipped:
            raise sheet.error(
                f"the pattern {pattern!r} does not fit {name!r}. Correct the pattern, or list the name under "
                "skip_conditions.",
                names.index[names == name][0],
            )
        own = fields[name] = found or {"condition": name, "scene": name}
        folders = [part for part in _bare(name).split("/")[:-1] if all(part not in v for v in own.values())]
        unused.setdefault(own.get("condition", ""), set()).add(frozenset(folders))
    if merged := {
        part for sets in unused.values() for a in sets for part in a - frozenset.intersection(*sets)
    }:
        sheet.inquiry.warn(
            "folders-averaged",
            f"The pattern averages over the folders {listing(sorted(merged, key=natural))}.",
            "If those hold different systems, the systems were merged into one condition.",
            "Write {condition} in the pattern for each folder that names a system, or else {scene}.",
        )
    return pd.DataFrame([fields[name] for name in names])


def _bare(name: str) -> str:
    return MEDIA.sub("", name.replace("\\", "/"))


def _scenes(stimuli: list[tuple[str, str]]) -> list[str]:
    """The scene of each name and condition. Folders above the condition stay if they tell scenes apart."""
    short = {stimulus: _without(*stimulus) for stimulus in set(stimuli)}
    if len({(scene, condition) for (_, condition), scene in short.items()}) < len(short):
        short = {(name, condition): _bare(name).replace(f"{condition}/", "") for name, condition in short}
    return [short[stimulus] for stimulus in stimuli]


def _without(name: str, condition: str) -> str:
    """The scene in a stimulus's name: what is left without its condition, and the folders above that."""
    *above, rest = re.split(WORD.format(re.escape(condition)), _bare(name)) if condition else [_bare(name)]
    if above and not rest.startswith("/"):
        rest = above[-1].rstrip("/").rpartition("/")[2] + rest.lstrip(SEPARATORS)
    return rest.strip(SEPARATORS)


def _split(name: str) -> dict[str, str]:
    if found := INTERFACE_NAME.fullmatch(name):
        return found.groupdict() | {"criterion": LETTERS[found["criterion"].casefold()]}
    fields, rest = {}, name
    for field, part in PARTS.items():
        if found := re.search(part, rest):
            fields[field] = found[0]
            rest = rest[: found.start()] + rest[found.end() :].lstrip(SEPARATORS)
    condition = rest.strip(SEPARATORS)
    return {**fields, "condition": condition} if fields and condition else {"condition": name}


@cache
def _compile(pattern: str, path: bool) -> tuple[list[str], re.Pattern[str]]:
    pieces = re.split(r"\{(\w*)\}", _bare(pattern) if path else pattern)
    fields = pieces[1::2]
    numbered = "{condition}{scene}" in pattern  # With nothing between them, the scene is a number.
    if not fields or not set(fields) <= set(FIELDS):
        choices = ", ".join(f"{{{field}}}" for field in FIELDS)
        raise InputError(f"The design's pattern is {pattern!r}. It must hold some of these: {choices}.")
    letter = "[^/]" if path else "."
    forms = {"condition": f"{letter}+?", "scene": r"\d+"} if numbered else {"condition": f"{letter}+"}
    expression = "".join(
        f"({forms.get(piece, f'{letter}+?')})"
        if index % 2
        else re.escape(piece).replace(r"\*", f"{letter}*?")
        for index, piece in enumerate(pieces)
    )
    return fields, re.compile(f"(?:.*/)?{expression}" if path else expression, re.IGNORECASE | re.DOTALL)
