"""The choices of one audit, checked before any long work."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from biasaudit.core.errors import InputError, check_choice
from biasaudit.corpus.identities import Identity
from biasaudit.corpus.letters import MINUTES
from biasaudit.generators.source import RunOptions
from biasaudit.measures.leakage.assessment import check_margin

VERDICTS = ("leakage", "swap", "identities")
SECTIONS = (*VERDICTS, "origins", "classifier", "distance", "quality", "projection", "faces")
WITHOUT_LABELS = (*VERDICTS, "quality", "faces")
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
    max_minutes: float | None = None
    neutralize: bool = False
    treatment: str | None = None
    save_neutralized: Path | None = None
    lip_minutes: float = MINUTES
    pseudonyms: bool = True
    classifier: Any = None
    identities: tuple[Identity, ...] = ()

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
        if not self.lip_minutes >= 1:
            raise InputError(f"--lip-minutes is {self.lip_minutes}. Give a number of minutes from 1.")
        if self.seed < 0:
            raise InputError(f"The seed is {self.seed}. Give a whole number from 0.")


def choose_sections(only: Sequence[str], *, identities: bool = False) -> tuple[str, ...]:
    """The sections to compute. Every verdict always is, but the gate goes by those that are named."""
    wanted = {name.strip().casefold() for names in only for name in names.split(",")}
    for name in sorted(wanted):
        check_choice("section", name, SECTIONS)
    if "identities" in wanted and not identities:
        raise InputError("--only identities needs a table of them. Give it with --identities FILE.")
    if wanted and wanted.isdisjoint(VERDICTS):
        wanted.add("leakage")
    return tuple(
        name for name in SECTIONS if (identities if name == "identities" else name in (wanted or SECTIONS))
    )
