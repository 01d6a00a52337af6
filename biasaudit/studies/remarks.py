"""What the reader of a study is told about its files. Remarks hold no id, answer or file name."""

from collections.abc import Callable
from dataclasses import dataclass, field

from biasaudit.core.frames import FRAME
from biasaudit.core.results import Finding, warning


@dataclass
class Remarks:
    """Notes and warnings in the order they were made, each once."""

    notes: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    totals: dict[str, int] = field(default_factory=dict)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def tally(self, number: int, text: Callable[[int], str]) -> None:
        """One note for a count that several files add to."""
        before = self.totals.get(text(0), 0)
        self.totals[text(0)] = before + number
        if before:
            self.notes.remove(text(before))
        self.note(text(before + number))

    def warn(self, code: str, seen: str, matters: str, remedy: str) -> None:
        if (finding := warning(code, seen, matters, remedy)) not in self.findings:
            self.findings.append(finding)


def place(file: object, line: int) -> str:
    """Where an answer stands. This is for the terminal, and never for a remark."""
    return f"{file}, {'row' if str(file) == str(FRAME) else 'line'} {line}"
