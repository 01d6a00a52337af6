"""A difference in one channel, in plain words."""

import math
import re
from collections.abc import Mapping

from biasaudit.core.groups import people
from biasaudit.measures.leakage.results import ChannelTest, Effect
from biasaudit.measures.swap.results import SwapChange
from biasaudit.motion.layout import Channel

_MORE = {
    "level": "is higher",
    "range": "varies more",
    "speed": "changes faster",
    "rise": "rises more over a recording",
    "sync": "follows the loudness more",
}
_HABITS = {
    r"pout|smile|frown|blink|squint|look \w+": r"\g<0>",
    r"(lip|cheek) (raise|press|stretch|puff|suck|funnel)": r"\2 the \1s",
    r"(.+) (raise|drop|roll|wrinkle|shrug|thrust)": r"\2 the \1",
    r"(lip|lid) tightening": r"tighten the \1s",
    r"(lips|eyes) closed": r"close the \1",
    r"lips part": "part the lips",
    r"lips rounded": "round the lips",
    r"lip corners down": "turn the lip corners down",
    r"wide eyes": "widen the eyes",
    r"mouth at rest": "rest the mouth",
    r"mouth shape for .+": r"make the \g<0>",
}
"""What people do, for the words of a weight."""


def phrase(test: ChannelTest) -> str:
    """The words for a difference. One that does not say what its channel shows keeps its stored words."""
    if test.kind is not None:
        channel = Channel(name=test.channel, kind=test.kind, words=test.shows)
        if isinstance(test, Effect):
            return group_difference(channel, test.aspect, test.means)
        if isinstance(test, SwapChange):
            return difference(channel, test.aspect, {"the high voice": test.high, "the low voice": test.low})
    return test.words


def difference(channel: Channel, aspect: str, means: Mapping[str, float], *, than: bool = False) -> str:
    """Such as "head tilt is 8.0° for women and 0.3° for men (head_z)".

    `means` holds each side under its name in the sentence. With `than`, the lowest side is named too.
    """
    low, *_, high = sorted(means, key=means.__getitem__)
    subject = f"{channel.words}," if "," in channel.words else channel.words or channel.name
    against = f" than for {low}" if than else ""
    text = f"{subject} {_MORE[aspect]} for {high}{against}"
    if channel.kind == "angle" and aspect != "sync":
        first, second = _degrees(means[high], means[low])
        if aspect == "level":  # Neither direction of an angle is more of it.
            text = f"{subject} is {first} for {high} and {second} for {low}"
        else:
            unit = " a second" if aspect == "speed" else ""
            text += f", {first} against {second}{unit}"
    return _named(text, channel)


def group_difference(channel: Channel, aspect: str, means: Mapping[str, float]) -> str:
    """The `difference` between groups of speakers, such as "women pout more (mouthPucker)"."""
    named, than = {people(group): mean for group, mean in means.items()}, len(means) > 2
    if aspect == "level" and channel.kind in ("weight", "category"):
        low, *_, high = (
            re.sub("^group ", "people in group ", each) for each in sorted(named, key=named.__getitem__)
        )
        against = f" than {low}" if than else ""
        for pattern, habit in _HABITS.items():
            if match := re.fullmatch(pattern, channel.words):
                return _named(f"{high} {match.expand(habit)} more{against}", channel)
    return difference(channel, aspect, named, than=than)


def _named(text: str, channel: Channel) -> str:
    return f"{text} ({channel.label.removesuffix(f', {channel.words}')})" if channel.words else text


def _degrees(*radians: float) -> list[str]:
    """With enough digits to tell them apart."""
    degrees = [math.degrees(each) for each in radians]
    digits = min(max(math.ceil(-math.log10(max(degrees) - min(degrees) + 1e-9)), 1), 5)
    return [f"{each:z.{digits}f}°".replace("-", "−") for each in degrees]
