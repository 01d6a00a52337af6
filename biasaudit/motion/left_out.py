"""The fields that are not behavior. Those that describe the body give away gender by construction."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache

import numpy as np

from biasaudit.core.errors import listing
from biasaudit.motion.body_models import is_body_model
from biasaudit.motion.layout import OPENFACE
from biasaudit.motion.layout_files import Declared
from biasaudit.motion.rows import RATE_KEYS, RawRows, is_text
from biasaudit.motion.timing import CLOCK_KEYS
from biasaudit.motion.vocabulary import known_channels, plain

BODY = "It describes the speaker's body or place, not behavior."
CAMERA = "It describes the camera or the light."
COUNTER = "It is taken to number or to time the rows."
NUMBERED = 'It may number categories. A layout file with kind = "category" has it audited.'
DERIVED = "It is a tracker's second reading of the same face."
NOT_OPENFACE = "It is not one of OpenFace's channels. A layout file that names it has it audited."
MOST_NAMED = 20

Rules = dict[str, str | None]
"""Why the plain names that match each pattern are left out. None is for what nobody would take for motion."""
_ALWAYS: Rules = {
    r"|unnamed\d+|blendshapecount|numposes|trackpath|soundfile|videopath|input|model": None,
    r"(priv)?resultid|approxtime|facescore|frame(height|width)|metadata|schema|version|seed": None,
    r"(audio|total)?duration(s|sec|seconds|ms)?|(audio|mocaptime)length": None,
    r"(n|num|total)(frames|samples)|framecount": None,
    r"(speaker|recording|subject|actor|participant)(id)?|gender|sex|betas\d*|beta\d+|identity\d*": BODY,
    r"(face)?landmarks?[xyz]?\d*|mesh[xyz]?\d*|vert(ice)?s\d*|v?template|facedetection|facerect.*|bbox": BODY,
    r"(shape|tex|detail)(code|params)\d*": BODY,
}
_COUNTERS = r"index|idx|id|row(id|idx|index|no|num|number)?|(t|time|timestamp)[un]s|t?ms|t(s|sec)"
_BODY_MODEL: Rules = {
    r"(beta|shape|tex|texture|detail|joints|dmpls|(static|dynamic)offset)\d*": BODY,
    r"(latent)?(markers?.*|labels.*)|numbetas|surfacemodeltype": BODY,
    r"(cam|camera.*|camcode|light|lightcode|focallength|center)\d*": CAMERA,
}
_TRACKER: Rules = {r"eyelmk.*|(shape|tex|detail)\d*": BODY}
_MARKED = {"y0": r"[xyz]\d+", "y1": r"[xyz]\d+", "pscale": r"p(scale|[rt][xyz]|\d+)"}
"""A tracker's landmarks and shape parameters, by a name that tells them from a model's own `z_0` or `p_0`."""
_RECORDED: Rules = {"poset[xyz]": BODY, r"au\d+c": DERIVED}
_EMOTIONS = "anger|disgust|fear|happiness|happy|sadness|sad|surprise|neutral|valence|arousal|emotion"
_AU_TRACKER: Rules = {r"[xyz]\d*": BODY, _EMOTIONS: DERIVED}


def is_pyfeat(names: Collection[str]) -> bool:
    """Whether py-feat wrote a table with these columns."""
    keys = set(map(plain, names))
    has_pose = {"pitch", "roll", "yaw"} <= keys
    return "au01" in keys and (has_pose or not keys.isdisjoint({"facerectx", "facescore", "au43"}))


def is_tracked(names: Collection[str]) -> bool:
    """Whether OpenFace 2 wrote a table with these columns, or something that writes as it does."""
    scored = not {"confidence", "success"}.isdisjoint(map(plain, names))
    return scored and any(each.name in OPENFACE for each in known_channels(names).values())


def not_behavior(names: Collection[str], declared: Declared) -> Mapping[str, str | None]:
    """The fields to leave out and why, apart from those that were declared.

    A name such as `shape` or `x_0` counts only beside the fields of the tool that uses it for the body.
    """
    return _reasons(tuple(names), declared.keys, declared.generated)


def may_count(name: str) -> bool:
    """Whether a column of this name often numbers or times the rows."""
    return bool(re.fullmatch(_COUNTERS, plain(name)))


def without_counters(rows: RawRows, declared: Declared) -> RawRows:
    """The rows less the fields that number or time them. Those never fall, but an `index` finger does."""
    for name in [name for name in rows.fields if may_count(name) and plain(name) not in declared.keys]:
        values = rows.fields[name]
        if is_text(values) or not (np.diff(values.ravel()) < 0).any():
            rows = rows.without({name: COUNTER})
        elif not (values % 1 > 0).any():
            rows = rows.unable_to_read([name], NUMBERED, per_row=True)
    return rows


def left_out_text(left_out: Mapping[str, str]) -> str:
    """A sentence for each reason, which names its fields."""
    return " ".join(
        f"Left out {listing([name for name in left_out if left_out[name] == why], MOST_NAMED)}: "
        + why[0].lower()
        + why[1:]
        for why in dict.fromkeys(left_out.values())
    )


@lru_cache(maxsize=32)
def _reasons(names: tuple[str, ...], described: frozenset[str], generated: bool) -> dict[str, str | None]:
    keys = {name: plain(name) for name in names}
    known = known_channels(names)
    rules = dict(_ALWAYS)
    if is_body_model(names):
        rules |= _BODY_MODEL
    if known:
        tracker = _TRACKER | {pattern: BODY for mark, pattern in _MARKED.items() if mark in keys.values()}
        # A rig may have controls such as `x1` or `shape2`. A tracker's count from 0, or up to dozens.
        telling = [key for key in keys.values() if not (generated and re.fullmatch(r"\D+[1-9]", key))]
        rules |= {rule: why for rule, why in tracker.items() if any(map(re.compile(rule).fullmatch, telling))}
        rules |= {} if generated else _RECORDED
    if is_pyfeat(names) or "actionunits" in keys.values():
        rules |= _AU_TRACKER
    if is_tracked(names) and not generated:
        rules |= {f"(?!(?:{'|'.join(keys[name] for name in known)}|{_COUNTERS})$).*": NOT_OPENFACE}
    pattern = re.compile("|".join(f"(?P<rule{place}>{rule})" for place, rule in enumerate(rules)))
    reasons = {f"rule{place}": why for place, why in enumerate(rules.values())}
    kept = {*described, *CLOCK_KEYS, *RATE_KEYS}
    return {
        name: reasons[str(match.lastgroup)]
        for name, key in keys.items()
        if key not in kept and name != "_neutral" and (match := pattern.fullmatch(key))
    }
