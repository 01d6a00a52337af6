"""The voice swap's tables, and its words on the page."""

import math
from collections.abc import Iterator, Sequence

from biasaudit.auditing.results import AuditResult
from biasaudit.measures.swap.results import Swap, SwapChange
from biasaudit.report.leakage_tables import ACCURACY, UPPER_BOUND, VERDICT, accuracy_of, if_measured, size_of
from biasaudit.report.sources import label, swaps
from biasaudit.report.tables import CORRECTED_P, Cell, Column, P, Table, stacked

VOICES = {
    1: "with a median pitch of 210 Hz and of 115 Hz, and with formants 17% apart",
    2: "in a high voice, with a median pitch from 165 to 280 Hz, and in a low one, from 80 to 155 Hz, with "
    "formants 17% to 23% apart",
}
"""How each utterance was resynthesized, by the version of the voices."""
MOST_CHANGES = 8
CHANGE_COLUMNS = (Column("High voice", 3), Column("Low voice", 3), Column("Size"), CORRECTED_P)
CHANGE_NOTE = (
    "Means are in the channel's unit or in degrees, and a second for speed. Sync is a correlation. The size "
    "is high minus low, in standard deviations between windows, with a 95% interval for that row alone. p is "
    "corrected for looking at every channel."
)


def voices_used(result: AuditResult) -> str:
    return VOICES[max((swap.voices_version for _, swap in swaps(result)), default=max(VOICES))]


def swap_tables(result: AuditResult) -> list[Table]:
    return stacked("Source", [(label(each), _tables(swap, result.margin)) for each, swap in swaps(result)])


def _tables(swap: Swap, margin: float) -> Iterator[Table]:
    yield Table(
        "swap",
        "The voice swap",
        [VERDICT, ACCURACY, UPPER_BOUND, P, "Unit", "Speakers", "Pairs of voices", "Left out"],
        [[*_judged(swap), swap.unit, swap.speakers, swap.utterances, _left_out(swap)]],
        "How often the best probe tells the high voice from the low one, in units that it never saw, with "
        "95% intervals over units. Chance is 50%. A pass needs the one-sided 95% upper bound under "
        f"{100 * (0.5 + margin):g}%.",
    )
    if swap.voices:
        yield Table(
            "swap_voices",
            "The voice swap, voice by voice",
            ["Voice", VERDICT, ACCURACY, UPPER_BOUND, CORRECTED_P, "Pairs of voices", "Left out"],
            [[name, *_judged(each), each.utterances, _left_out(each)] for name, each in swap.voices.items()],
            "Each voice is tested on its own utterances. p is corrected for testing every voice, and all of "
            "them pooled. The voices together are a leak if any test is, and pass if every test does.",
        )
    columns = ("Channel", "Aspect", *CHANGE_COLUMNS)
    rows = [[change.channel, change.aspect, *_cells(change)] for change in swap.changes]
    yield Table("swap_changes", "What changes with the voice", columns, rows, CHANGE_NOTE)


def _judged(swap: Swap) -> list[Cell]:
    bound, p_value = if_measured(swap, swap.upper_bound), if_measured(swap, swap.p_value)
    return [swap.verdict, accuracy_of(swap), bound, p_value]


def _left_out(swap: Swap) -> str:
    return "; ".join(f"{reason}: {count}" for reason, count in swap.left_out.items()) or "none"


def largest_changes(name: str, changes: Sequence[SwapChange]) -> Table:
    """The first rows of those that hold, for the page."""
    rows = [[change.words, *_cells(change)] for change in changes[:MOST_CHANGES]]
    return Table(
        "largest_changes", f"The largest changes in {name}", ["Change", *CHANGE_COLUMNS], rows, CHANGE_NOTE
    )


def hint(result: AuditResult) -> str:
    return (
        ", ".join(f"{swap.verdict} for {source.name}" for source, swap in swaps(result)) or "not applicable"
    )


def why_no_swap(result: AuditResult) -> str:
    """For a generator that has no swap verdict."""
    if not result.corpus.speakers_with_audio:
        return "The corpus has no audio to change."
    return "It was not run on changed voices. If you supply its output, `biasaudit swap` writes those voices."


def _cells(change: SwapChange) -> list[Cell]:
    means = [math.degrees(each) if change.radians else each for each in (change.high, change.low)]
    return [*means, size_of(change), change.p_value]
