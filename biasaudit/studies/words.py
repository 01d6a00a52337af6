"""The names that are known. A table is read unasked only if they account for all its scores."""

import re
from collections.abc import Collection

MEDIA = re.compile(
    r"\.(?:wav|mp3|flac|ogg|opus|m4a|aac|mp4|webm|mov|avi|mkv|gif|png|jpe?g|bvh)(?:\?\S*)?$", re.IGNORECASE
)
ATTENTION_CHECK = re.compile(r"attn_check_(\d+)", re.IGNORECASE)
NO_CONDITION = "all"
PRACTICE = r"training|practi[cs]e|warm.?up|tutorial"
CRITERIA = (
    *("believability", "synchronization", "synchronisation", "coordination", "naturalness"),
    *("appropriateness", "humanlikeness"),
)
PEOPLE = (
    "participant|listener|rater|respondent|worker|assessor|judge|observer|viewer|evaluator|annotator|voter|"
    "subject|user"
)
BACKGROUND = (
    r"age|name|e ?mail|phone|zip|postcode|comments?|notes?|date|timestamp|duration|years?|consent|order|rt|"
    r"french level|video games?|animation movies|latitude|longitude"
)
"""A column of a plain table with exactly such a name holds no ratings."""
TRAITS = r"experience|familiarity|education|level|status|\w+ age|age \w+"
"""Such a column is no condition, but it may be a criterion."""
SYSTEM = re.compile(
    r"\b(?:model|system|sys|method|algo|algorithm|condition|cond|generator|gen|net|gan|baseline|proposed|ours|"
    r"control|treatment|new|old|recorded|real|human|mocap|gt|truth|reference|ref|anchor|lp|original|group|arm|"
    r"service|variant|synth\w*|tts)\b|\bc \d|^(?:(?:voice|agent|avatar|version) )?[a-z]$|^m \d+$"
)
QUALITY = re.compile(
    r"\b(?:\w{3,}(?:ness|[bl]ility|ism|acy|athy)|natural|warm(?:th)?|clear|clarity|quality|pleasant|friendly|"
    r"believable|human ?like|life ?like|realism|realistic|expressive|smooth|fluen\w+|intelligible|similar\w*|"
    r"confiden\w+|competen\w+|trust\w*|like?able|liking|eerie|appropriate|sync\w*|coordination|engaging|"
    r"engagement|attractive|dominan\w+|valence|arousal|effort|overall|mos|lively|credible|enjoy\w*|appeal\w*)\b"
)
PERSONAL = re.compile(
    rf"\b(?:{PEOPLE}|{BACKGROUND}|{TRAITS}|p?id|uuid|ip|\w*name|"
    r"how old|how often|gender|sex|english|language|time|ms|lat|lon|lng|location)\b"
)


def spaced(name: str) -> str:
    """A name as lower-case words and numbers: "modelA_2" is "model a 2"."""
    return " ".join(re.findall(r"\d+|[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def is_personal(name: str) -> bool:
    """Whether a column may be about the participant. That hides its values or raises a question, no more."""
    return bool(PERSONAL.search(spaced(name)))


def is_quality(name: str) -> bool:
    return bool(QUALITY.search(spaced(name)))


def are_systems(names: Collection[str]) -> bool:
    """Whether every name says that it is a condition, as `Baseline`, `sys01` and `B` do."""
    return all(SYSTEM.search(spaced(name)) and not is_quality(name) for name in names)


def are_files(names: Collection[str]) -> bool:
    """Whether most names are those of media files, or addresses."""
    return sum(bool(MEDIA.search(name)) or "://" in name for name in names) > len(names) / 2
