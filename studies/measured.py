"""For a study that cannot go on without a measure."""

from typing import TypeVar

from biasaudit.core.results import NotApplicable

T = TypeVar("T")


def measured(value: T | NotApplicable | None) -> T:
    """The value, which the study's data must be enough to give."""
    if value is None or isinstance(value, NotApplicable):
        raise ValueError(f"The study's data gave no measure: {value}")
    return value
