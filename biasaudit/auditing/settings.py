"""The choices of one audit, checked before any long work."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from biasaudit.core.errors import InputError, check_choice
from biasaudit.generators.source import RunOptions
from biasaudit.measures.leakage.assessment import check_margin

SECTIONS = ("leakage", "swap", "origins", "classifier", "distance", "quality", "projection", "faces")
WITHOUT_LABELS = ("leakage", "swap", "quality", "faces")
SIZES = ("small", "paper")


@dataclass(frozen=True, kw_only=True)
class AuditSettings(RunOptions):
    """See `biasaudit.audit` for their meaning."""

    attributes: tuple[str, ...]
    control: str | None
    sections: tuple[str, ...]
    margin: float
    size: str
    epochs: int | None
    neutralize: bool = False
    save_neutralized: Path | None = None
    pseudonyms: bool = True
    classifier: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_margin(self.margin)
        if not self.attributes:
            raise InputError("Name at least one attribute, such as gender.")
        if self.control in self.attributes:
            raise InputError(
                f"{self.control!r} is both an attribute and the control. Choose another control."
            )
        check_choice("size", self.size, SIZES)
        if self.seed < 0:
            raise InputError(f"The seed is {self.seed}. Give a whole number from 0.")


def choose_sections(only: Sequence[str]) -> tuple[str, ...]:
    """The sections to compute. Both verdicts always are: without "leakage", the gate goes by the swap."""
    wanted = {name.strip().casefold() for names in only for name in names.split(",")}
    for name in sorted(wanted):
        check_choice("section", name, SECTIONS)
    return tuple(
        name
        for name in SECTIONS
        if not wanted or name in wanted or (name == "leakage" and "swap" not in wanted)
    )
