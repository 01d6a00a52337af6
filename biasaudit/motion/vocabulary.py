"""The channels that are known by name, in the spellings and orders of the tools that write them."""

import re
from collections.abc import Collection
from functools import lru_cache

from biasaudit.motion.layout import ACTION_UNITS, OPENFACE, Channel, Layout, Part, action_unit, angle

_APPLE_ORDER = """
eyeBlinkLeft eyeLookDownLeft eyeLookInLeft eyeLookOutLeft eyeLookUpLeft eyeSquintLeft eyeWideLeft
eyeBlinkRight eyeLookDownRight eyeLookInRight eyeLookOutRight eyeLookUpRight eyeSquintRight eyeWideRight
jawForward jawLeft jawRight jawOpen mouthClose mouthFunnel mouthPucker mouthLeft mouthRight mouthSmileLeft
mouthSmileRight mouthFrownLeft mouthFrownRight mouthDimpleLeft mouthDimpleRight mouthStretchLeft
mouthStretchRight mouthRollLower mouthRollUpper mouthShrugLower mouthShrugUpper mouthPressLeft mouthPressRight
mouthLowerDownLeft mouthLowerDownRight mouthUpperUpLeft mouthUpperUpRight browDownLeft browDownRight
browInnerUp browOuterUpLeft browOuterUpRight cheekPuff cheekSquintLeft cheekSquintRight noseSneerLeft
noseSneerRight tongueOut
"""
_BLENDSHAPE_WORDS = {
    "eyeBlink": "blink",
    "eyeLookDown": "look down",
    "eyeLookIn": "look inward",
    "eyeLookOut": "look outward",
    "eyeLookUp": "look up",
    "eyeSquint": "squint",
    "eyeWide": "wide eyes",
    "jawForward": "jaw thrust",
    "jawLeft": "jaw to the left",
    "jawRight": "jaw to the right",
    "jawOpen": "jaw drop",
    "mouthClose": "lips closed",
    "mouthFunnel": "lip funnel",
    "mouthPucker": "pout",
    "mouthLeft": "mouth to the left",
    "mouthRight": "mouth to the right",
    "mouthSmile": "smile",
    "mouthFrown": "lip corners down",
    "mouthDimple": "dimple",
    "mouthStretch": "lip stretch",
    "mouthRollLower": "lower lip roll",
    "mouthRollUpper": "upper lip roll",
    "mouthShrugLower": "chin raise",
    "mouthShrugUpper": "upper lip shrug",
    "mouthPress": "lip press",
    "mouthLowerDown": "lower lip drop",
    "mouthUpperUp": "upper lip raise",
    "browDown": "frown",
    "browInnerUp": "inner brow raise",
    "browOuterUp": "outer brow raise",
    "cheekPuff": "cheek puff",
    "cheekSquint": "cheek raise",
    "noseSneer": "nose wrinkle",
    "tongueOut": "tongue out",
}
_PART_WORDS: dict[Part, str] = {
    "brows": "brow",
    "gaze": "gaze|eye.?look|pupil",
    "eyes": "eye|blink",
    "mouth": "mouth|jaw|(?<![cfs])lip|tongue|viseme|smile|pout",
    "cheeks": "cheek|nose",
    "hands": "hand|wrist|finger|thumb",
    "head": "head|neck",
    "body": "spine|torso|shoulder|elbow|arm|hip|knee|leg|foot|body",
}


@lru_cache(maxsize=1 << 14)
def plain(name: str) -> str:
    """A name without letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def part_named(name: str) -> Part:
    """The part that a channel's name mentions. It serves only to group the channels in a report."""
    return next((part for part, words in _PART_WORDS.items() if re.search(words, name.casefold())), "other")


def _blendshape(name: str) -> Channel:
    words = _BLENDSHAPE_WORDS.get(name) or _BLENDSHAPE_WORDS[re.sub("(Left|Right)$", "", name)]
    return Channel(name=name, part=part_named(name), words=words, opens_mouth=name == "jawOpen")


def _visemes(name: str, prefix: str, words: dict[str, str], opening: str, kind: str) -> Layout:
    channels = (
        {"name": prefix + shape, "part": "mouth", "kind": kind, "words": text}
        | {"opens_mouth": shape in opening.split()}
        for shape, text in words.items()
    )
    return Layout(name=name, channels=tuple(map(Channel.model_validate, channels)))


def _sounds(names: str, sounds: str) -> dict[str, str]:
    said = ["mouth at rest", *(f"mouth shape for {sound}" for sound in sounds.split())]
    return dict(zip(names.split(), said, strict=True))


ARKIT = Layout(name="arkit", channels=tuple(map(_blendshape, _APPLE_ORDER.split())))
OCULUS = _visemes(
    "oculus",
    "viseme_",
    _sounds("sil PP FF TH DD kk CH SS nn RR aa E I O U", "p f th d k ch s n r ah eh ih oh oo"),
    "aa E I O U",
    "weight",
)
AZURE_VISEMES = _visemes(
    "azure-visemes",
    "viseme_id_",
    _sounds(" ".join(map(str, range(22))), "uh ah aw eh er ee oo oh ow oy eye h r l s sh th f d k p"),
    "1 2 3 4 8 9 10 11",
    "category",
)
RHUBARB = _visemes(
    "rhubarb",
    "rhubarb_",
    {
        "A": "lips closed",
        "B": "teeth together",
        "C": "mouth open",
        "D": "mouth wide open",
        "E": "lips rounded",
        "F": "pout",
        "G": "teeth on the lip",
        "H": "tongue raised",
        "X": "mouth at rest",
    },
    "C D E H",
    "category",
)
POLLY = _visemes(
    "polly",
    "polly_",
    _sounds("sil p t S T f k i r s u @ a e E o O l J B", "p t sh th f k ee r s oo uh ah ay eh oh aw l ny bh"),
    "@ a e E o O",
    "category",
)
"""Amazon Polly's visemes, in which letter case matters."""
PYFEAT = Layout(name="py-feat", channels=tuple(action_unit(unit) for unit in ACTION_UNITS if unit != 45))

_DIRECTIONS = {"Yaw": "sideways", "Pitch": "up and down", "Roll": "roll"}
HEAD_PLACE = tuple(
    Channel(name=f"pose_T{axis}", part="head", kind="position", usual=(-100, 100), unit=10, words=words)
    for axis, words in zip("xyz", ("head shift sideways", "head shift down", "head shift back"), strict=True)
)
"""In millimetres, as in OpenFace and Greta."""
_COMPANIONS = (
    *HEAD_PLACE,
    *(
        Channel(name=f"AU{number:02}_c", part=part, words=f"{words}, on or off")
        for number, (part, words) in ACTION_UNITS.items()
    ),
    Channel(name="_neutral", part="face", words="neutral face"),
    angle("headYaw", "head", "head turn"),
    angle("headPitch", "head", "head nod"),
    angle("headRoll", "head", "head tilt"),
    *(
        angle(f"head_{field}_{axis}", "head", "head angle")
        for field in ("pose", "rotation")
        for axis in "012"
    ),
    *(
        angle(f"{side}Eye{axis}", "gaze", f"{side} eye's gaze, {direction}")
        for side in ("left", "right")
        for axis, direction in _DIRECTIONS.items()
    ),
    angle("gaze_yaw", "gaze", "gaze, sideways"),
    angle("gaze_pitch", "gaze", "gaze, up and down"),
    angle("gaze_angle", "gaze", "gaze away from straight ahead"),
)
"""Channels that come along with several layouts."""

FAMILIES = (OPENFACE, PYFEAT, ARKIT, OCULUS, RHUBARB, AZURE_VISEMES, POLLY)
KNOWN = Layout(name="known", channels=(*(each for one in FAMILIES for each in one.channels), *_COMPANIONS))
"""Every known channel, in the order that tracks have them."""

_OCULUS_SPELLINGS = {
    **{plain(name).removeprefix("viseme"): name for name in OCULUS.names},
    **{"ih": "viseme_I", "oh": "viseme_O", "ou": "viseme_U"},
}
_SPELLINGS = {
    **{plain(name): name for name in KNOWN.names if name not in POLLY},
    **{plain(re.sub("(?<=[LR])(eft|ight)$", "", name)): name for name in ARKIT.names},
    **{f"viseme{short}": name for short, name in _OCULUS_SPELLINGS.items()},
    **{f"au{int(name[2:4])}r": name for name in OPENFACE.names if name.startswith("AU")},
}


def known_channels(names: Collection[str], *, pyfeat: bool = False) -> dict[str, Channel]:
    """The known channel that each of a table's names stands for, if any.

    `AU12` is py-feat's with `pyfeat` or beside an AU that only py-feat has, and otherwise OpenFace's.
    Visemes with no prefix, such as `E`, count only among most of the others.
    """
    keys = {name: plain(name).removeprefix("blendshapes") for name in names}
    spellings = _SPELLINGS
    if len(_OCULUS_SPELLINGS.keys() & keys.values()) > len(OCULUS) // 2:
        spellings = spellings | _OCULUS_SPELLINGS
    pyfeat = pyfeat or not {"au11", "au24", "au28", "au43"}.isdisjoint(keys.values())
    found = {}
    for name, key in keys.items():
        if not pyfeat and re.fullmatch(r"au\d\d?", key):
            key += "r"
        if name in POLLY:
            found[name] = POLLY[name]
        elif key in spellings and (key != "neutral" or "_" in name):  # `Neutral` alone is an emotion.
            found[name] = KNOWN[spellings[key]]
    return found


def label_of(name: str) -> str:
    """A channel in words, where only its name was stored."""
    return KNOWN[name].label if name in KNOWN else name


def viseme_named(name: str) -> str | None:
    """The channel of Oculus's layout for a viseme's name, in any spelling."""
    return _OCULUS_SPELLINGS.get(plain(name).removeprefix("viseme"))


def _numbered(**widths: int) -> tuple[str, ...]:
    return tuple(f"{field}_{place}" for field, width in widths.items() for place in range(width))


_ALPHABETICAL = tuple(sorted(ARKIT.names))
AZURE_ORDER = (*ARKIT.names, "headRoll", "leftEyeRoll", "rightEyeRoll")
ORDERS: dict[str, tuple[tuple[str, ...], ...]] = {
    "arkit": (ARKIT.names, ARKIT.names[:-1], AZURE_ORDER),
    "arkit-alphabetical": (_ALPHABETICAL, _ALPHABETICAL[:-1]),
    "mediapipe": (("_neutral", *_ALPHABETICAL[:-1]),),
    "flame": tuple(
        _numbered(exp=count, **pose) for count in (50, 100) for pose in ({"pose": 6}, {"jaw_pose": 3}, {})
    ),
    "smplx": (
        _numbered(poses=165),
        _numbered(poses=165, expressions=100),
        _numbered(poses=165, expressions=100, trans=3),
    ),
    "talkshow": (
        _numbered(jaw_pose=3, eye_pose=6, global_orient=3, body_pose=63, pose_hand=90, expressions=100),
    ),
    "oculus": (OCULUS.names,),
    "openface": (OPENFACE.names,),
    "mesh": (),
}
"""For each value of `--layout`, the columns of a bare array of each width that it allows."""
ORDER_WORDS = {
    "arkit": "Apple's order, from eyeBlinkLeft",
    "arkit-alphabetical": "from browDownLeft, as EmoTalk and BEAT write it",
    "mediapipe": "_neutral, then alphabetical",
    "flame": "the expression, then the head and the jaw, or only the jaw",
    "smplx": "the pelvis first and the jaw as joint 22, then the expression",
    "talkshow": "the jaw first, then the eyes, the pelvis, the body, the hands and the expression",
    "oculus": "from sil",
    "openface": "gaze, head, then the action units",
}
"""How a user can tell whether each order is that of their model."""
