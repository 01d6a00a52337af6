"""Options that several commands share, and how a command declares its own and passes them on."""

from pathlib import Path
from typing import Annotated, Any

import typer


def option(metavar: str, help: str, **more: Any) -> Any:
    """An option that takes a value, which its help shows as `metavar`."""
    return typer.Option(metavar=metavar, help=help, **more)


def passed_on(context: typer.Context, *own: str) -> dict[str, Any]:
    """All that was given or has a default, but the command's `own`. The API has the same names for them."""
    return {name: value for name, value in context.params.items() if name not in own and value is not None}


Seed = Annotated[int, option("N", "Seed of every random choice.", min=0, max=2**31 - 1)]
Device = Annotated[str, option("auto|cpu|cuda|mps", "Where networks run.")]
Size = Annotated[str | None, option("small|paper", "Width of the networks to train.")]
Epochs = Annotated[int | None, option("N", "Epochs of training.", min=1)]
SpeechModel = Annotated[
    str | None,
    option("M", "A wav2vec2-family model or folder, or logmel. Default: wav2vec2-base; logmel if simulated."),
]
SpeechLayer = Annotated[int | None, option("N", "Layer of the speech model. Default: the middle one.", min=0)]
Margin = Annotated[float, option("X", "A pass needs accuracy under chance plus this.")]
Template = Annotated[Path | None, option("DIR", "A folder with a report theme.")]
Fps = Annotated[
    float | None, option("RATE", "Frame rate of motion that gives none, or whose timestamps are wrong.")
]
Layout = Annotated[
    str | None,
    option(
        "NAME|FILE",
        "For motion that does not name its channels: arkit, arkit-alphabetical, mediapipe, flame, "
        "smplx, talkshow, oculus, openface, mesh or a layout file.",
    ),
]
Identities = Annotated[
    Path | None,
    option(
        "FILE", "A table of the identities, styles or portraits that the generator takes, with their labels."
    ),
]
Neutralize = Annotated[
    bool, typer.Option("--neutralize", help="Treat the generator to remove its leak. It needs no labels.")
]
Treatment = Annotated[
    str | None,
    option(
        "voice|evening|student",
        "Neutralize in this way. Default: voice, which lets it hear one neutral voice.",
    ),
]
SaveNeutralized = Annotated[
    Path | None, option("DIR", "Neutralize, and keep the treated generator in this folder.")
]
SampleRate = Annotated[
    int | None, option("HZ", "Sample rate of the audio that a generator gets. Default: 16000.", min=1)
]
Timeout = Annotated[
    float | None,
    option(
        "SECONDS",
        "Stop a command: that writes no new output for this long. Default: 600 plus 10 times its audio.",
    ),
]
