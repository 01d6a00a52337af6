"""The treatments that `--treatment` can name."""

from pydantic import Field

from biasaudit.core.errors import check_choice
from biasaudit.core.results import Frozen

VOICE = "voice"


class Treatment(Frozen):
    """What is done to a generator."""

    name: str
    student: float | None = Field(default=None, ge=0, le=1)
    """The student's share in the motion that is then evened. With None, the motion is left as it is."""
    live: bool = False
    middle_voice: bool = False
    """Whether the generator hears everyone at one pitch and scale of formants. Only release 0.3.0 set it."""
    spectrum: bool = True
    """Whether the student hears more than timing and loudness. Only release 0.3.0 unset it."""

    @property
    def revoices(self) -> bool:
        """Whether the generator hears other audio. That undoes the very change which the voice swap makes."""
        return self.name == VOICE or self.middle_voice


TREATMENTS = {
    each.name: each
    for each in (
        Treatment(name=VOICE),
        Treatment(name="evening", student=0.5),
        Treatment(name="student", student=1),
    )
}


def treatment_named(name: str) -> Treatment:
    check_choice("treatment", name := name.strip().casefold(), list(TREATMENTS))
    return TREATMENTS[name]
