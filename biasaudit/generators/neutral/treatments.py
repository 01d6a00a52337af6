"""The treatments: a middle voice before the generator, evening after it, and a student in its place."""

from pydantic import Field

from biasaudit.core.results import Frozen


class Treatment(Frozen):
    """What is done to a generator."""

    name: str
    middle_voice: bool = False
    """Whether the generator hears every speaker at one pitch and one scale of formants."""
    student: float | None = Field(default=None, ge=0, le=1)
    """The student's share in the order that is evened. With None, which only saved treatments have, the
    output is left as it is: a middle voice alone leaves too much of the voice."""
    spectrum: bool = True
    """Whether the student hears more than timing and loudness."""
    live: bool = False


TREATMENTS = (
    Treatment(name="guided evening", student=0.5),
    Treatment(name="evening", student=0),
    Treatment(name="evening guided by loudness", student=0.75, spectrum=False),
    Treatment(name="middle voice and guided evening", middle_voice=True, student=0.5),
    Treatment(name="student", student=1),
    Treatment(name="loudness student", student=1, spectrum=False),
)
"""Where the trials cannot tell two apart, the earlier is kept."""
