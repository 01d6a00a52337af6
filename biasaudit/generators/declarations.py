"""What a generator or a folder may say about itself. docs/plugins.md explains each."""

import os
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, FilePath, ValidationError, field_validator

from biasaudit.core.clock import GENERATOR_RATES
from biasaudit.core.errors import raise_problems
from biasaudit.generators.failures import guarded
from biasaudit.motion.layout import Layout
from biasaudit.motion.layout_files import declare
from biasaudit.motion.meaning import layout_named
from biasaudit.motion.vocabulary import ORDERS

Text = Annotated[str, Field(min_length=1)]
OneOrMany = BeforeValidator(lambda value: [value] if isinstance(value, str | Path) else value)
AsText = BeforeValidator(lambda value: os.fspath(value) if isinstance(value, Path) else value)


class Declarations(BaseModel):
    """Each description says what to give in place of a wrong value."""

    model_config = ConfigDict(str_strip_whitespace=True)

    name: Text = Field(description="text")
    fps: float | None = Field(None, ge=1, le=1000, strict=True, description="a number from 1 to 1000")
    sample_rate: int | None = Field(
        None, ge=GENERATOR_RATES[0], le=GENERATOR_RATES[1], description="a whole number from 8000 to 96000"
    )
    channels: tuple[Text, ...] | None = Field(None, description="a list of distinct names")
    layout: Annotated[Text | Layout | None, AsText] = Field(
        None, description=f"one of {', '.join(ORDERS)}, or the path of a layout file"
    )
    batch_size: int | None = Field(None, gt=0, description="a whole number above 0")
    trained_on: Annotated[frozenset[str], OneOrMany] = Field(
        frozenset(), description="a list of speaker ids as text, spelled as in the manifest"
    )
    trained_on_audio: Annotated[tuple[FilePath, ...], OneOrMany] = Field(
        (), description="a list of audio files that exist"
    )
    fingerprint: Text | None = Field(None, description="text, such as the SHA-256 of the weights")
    speech_model: Annotated[Text | None, AsText] = Field(
        None, description="a wav2vec2-family model, a folder, or 'logmel'"
    )
    speech_layer: int | None = Field(None, ge=0, description="a whole number")

    @field_validator("channels", mode="wrap")
    @classmethod
    def _distinct_and_in_order(cls, value: Any, read: Any) -> tuple[str, ...]:
        names: tuple[str, ...] = read([value] if isinstance(value, str) else value)
        if isinstance(value, set | frozenset) or not len(layout_named(names)):
            raise ValueError
        return names

    @field_validator("layout")
    @classmethod
    def _known_or_a_file(cls, layout: str | Layout) -> str | Layout:
        if isinstance(layout, str) and Path(layout).is_file():
            return str(Path(layout).absolute())
        declare(layout)
        return layout

    @field_validator("trained_on_audio")
    @classmethod
    def _absolute(cls, paths: tuple[Path, ...]) -> tuple[Path, ...]:
        return tuple(path.absolute() for path in paths)


def read_declarations(holder: object, name: str) -> dict[str, Any]:
    """What the attributes, properties or methods of `holder` declare. Lists all that is wrong."""
    fields = Declarations.model_fields
    with guarded(f"Cannot read what the generator {name} declares"):
        given = {key: getattr(holder, key, None) for key in fields}
        given = {key: value() if callable(value) else value for key, value in given.items()}
    batches = callable(getattr(holder, "batch", None))
    given = {key: value for key, value in given.items() if value is not None}
    given["batch_size"] = given.get("batch_size", 8) if batches else None
    wrong: list[str] = []
    try:
        declared = Declarations.model_validate({"name": name} | given)
    except ValidationError as error:
        wrong += dict.fromkeys(str(each["loc"][0]) for each in error.errors())
    raise_problems(
        f"The generator {name}",
        [
            f"The generator {name} declares {key} = {given[key]!r:.200}. Give {fields[key].description}."
            for key in wrong
        ],
    )
    found = {key: value for key, value in declared if value is not None}
    if declared.layout:
        found["layout_given"] = found.pop("layout")
    return found | ({"layout": layout_named(declared.channels)} if declared.channels else {})
