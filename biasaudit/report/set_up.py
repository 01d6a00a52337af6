"""Phrases for the traits in which the groups' recordings differ. `verdicts.py` makes sentences of them."""

from typing import NamedTuple

from biasaudit.core.groups import people
from biasaudit.measures.leakage.results import Leakage, SetUp, SetUpDifference
from biasaudit.report.wording import MINUS, joined, p_phrase, percent


class Trait(NamedTuple):
    name: str
    form: str
    """Formats one value, with its unit."""
    remedy: str


PAUSE_ALIKE = "choose recordings in which the groups pause alike"
TRIM = "trim the silence at both ends of every recording"
SAME_ROOMS = "use recordings of every group from each kind of room and microphone"
TRAITS = {
    "length": Trait("length", "{:.1f} s", "cut the recordings of all groups to the same lengths"),
    "gaps": Trait("share of frames without data", "{:.0%}", "make the tracks that have gaps again"),
    "frame_rate": Trait("frame rate", "{:.1f} fps", "make all tracks at one frame rate"),
    "speaking": Trait("share of speech", "{:.0%}", PAUSE_ALIKE),
    "pauses": Trait("number of pauses", "{:.0f} a minute", PAUSE_ALIKE),
    "opening_silence": Trait("silence at the start", "{:.1f} s", TRIM),
    "closing_silence": Trait("silence at the end", "{:.1f} s", TRIM),
    "bandwidth": Trait("audio bandwidth", "{:,.0f} Hz", "filter all audio to the narrowest bandwidth"),
    "level": Trait("audio level", "{:.0f} dB", "bring all audio to one level"),
    "dynamics": Trait("dynamic range", "{:.1f} dB", "compress or limit the audio of all groups alike"),
    "decay": Trait("fall in level at the ends of sounds", "{:.0f} dB", SAME_ROOMS),
    "noise": Trait("background noise", "{:.0f} dB", SAME_ROOMS),
    "noise_bass": Trait("bass of the background", "{:.0f} dB", SAME_ROOMS),
    "noise_treble": Trait("treble of the background", "{:.0f} dB", SAME_ROOMS),
}


def set_up_terms(found: Leakage, set_up: SetUp) -> dict[str, object]:
    """The remedies are only for what was found to differ, so the corpus cannot already follow them."""
    traits, alone = [TRAITS[each.trait] for each in set_up.differences], ""
    if set_up.balanced_accuracy is not None:
        alone = (
            f" That set-up alone reads {percent(set_up.balanced_accuracy, 1)} of windows right, and the "
            f"motion {percent(found.balanced_accuracy or 0, 1)}."
        )
    return {
        "traits": joined(trait.name for trait in traits),
        "differences": joined(
            f"{TRAITS[each.trait].name} ({_extremes(each)})" for each in set_up.differences
        ),
        "remedies": joined(dict.fromkeys(trait.remedy for trait in traits)),
        "alone": alone,
        "beyond_p": p_phrase(min(set_up.alike_p_value or 1, set_up.lead_p_value)),
    }


def _extremes(difference: SetUpDifference) -> str:
    """The two groups that are furthest apart. If their spreads differ more than their means, those too."""
    means, deviations, form = difference.means, difference.deviations, TRAITS[difference.trait].form
    in_spread = bool(deviations) and _range(deviations) > _range(means)
    order = sorted(means, key=(deviations if in_spread else means).__getitem__)
    parts = []
    for group in (order[-1], order[0]):
        spread = f" ± {form.format(deviations[group])}" if in_spread else ""
        parts.append(f"{form.format(means[group]).replace('-', MINUS)}{spread} for {people(group)}")
    return ", ".join(parts)


def _range(by_group: dict[str, float]) -> float:
    return max(by_group.values()) - min(by_group.values())
