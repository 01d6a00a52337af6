"""What changed between two audits, in words and as a table."""

from biasaudit.auditing.results import Changes, VerdictChange
from biasaudit.core.results import Estimate, NotApplicable
from biasaudit.measures.leakage.change import Shift
from biasaudit.measures.leakage.results import ALPHA
from biasaudit.report.tables import CORRECTED_P, Cell, Column, Table, share
from biasaudit.report.wording import number, p_phrase, percent

READINGS = {"more": "leaks more", "less": "leaks less", None: "no change shown"}


def change_lines(changes: Changes) -> list[str]:
    """A line for each verdict, and then for all else that differs."""
    return [*map(change_line, changes.verdicts), *other_changes(changes)]


def other_changes(changes: Changes) -> list[str]:
    lines = [
        f"{state} [{each.code}] {each.source or 'corpus'}: {each.seen}"
        for state, findings in (("New:", changes.new_findings), ("Gone:", changes.gone_findings))
        for each in findings
    ]
    return [*lines, *changes.notes]


def change_line(change: VerdictChange) -> str:
    before, after = (
        f"{verdict} ({'not measured' if accuracy is None else percent(accuracy, 1)})"
        for verdict, accuracy in zip(change.verdicts, change.accuracies, strict=True)
    )
    start = f"{change.source}, {change.question}: from {before} to {after}."
    if isinstance(shift := change.shift, NotApplicable):
        return f"{start} Not tested. {shift.not_applicable}"
    value, low, high = (number(100 * each, 1) for each in (shift.value, *shift.interval))
    figures = f"{value} points, 95% interval {low} to {high}, corrected {p_phrase(shift.p_value)}"
    return f"{start} {_reading(change, shift).capitalize()}: {figures}. {_sight(change, shift)}".strip()


def _reading(change: VerdictChange, shift: Shift) -> str:
    if shift.p_value <= ALPHA:
        return READINGS[change.leaks] if change.leaks else "changed, but within chance"
    return "has become a plain leak" if change.leaks else READINGS[None]


def _sight(change: VerdictChange, shift: Shift) -> str:
    """Where no change was shown, the rise that the test would have shown."""
    if change.leaks or shift.p_value <= ALPHA:
        return ""
    if shift.visible is None:
        return "There are too few pairs for the paired test to show any change."
    if not (shift.visible or shift.value):
        return "Every score is the same as before."
    points = number(100 * shift.visible, 1)
    return f"With scores that vary like these, it takes a rise of {points} points to show."


def changes_table(changes: Changes) -> Table:
    def row(change: VerdictChange) -> list[Cell]:
        start: list[Cell] = [change.source, change.question, *change.verdicts, *change.accuracies]
        if isinstance(shift := change.shift, NotApplicable):
            return [*start, shift]
        gap = Estimate(value=shift.value, interval=shift.interval)
        return [*start, gap, shift.p_value, shift.visible or None, _reading(change, shift)]

    return Table(
        "baseline",
        "Against the baseline",
        [
            *("Source", "Verdict on", Column("Was", kind="verdict"), Column("Is", kind="verdict")),
            *(share("Before"), share("After"), share("Change"), CORRECTED_P, share("Least rise to show")),
            "Reading",
        ],
        map(row, changes.verdicts),
        "Balanced accuracy, paired by speaker, with 95% intervals. p is one-sided, and corrected for all "
        "generators and verdicts. The least rise to show is the one at which p reaches 5%, with scores that "
        "vary like these. A verdict that has plainly become a leak counts without it.",
    )
