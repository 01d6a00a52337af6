"""`biasaudit voices`, `simulate` and `import`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from biasaudit.cli.options import Seed, option, passed_on

app = typer.Typer()
importing = typer.Typer(no_args_is_help=True, help="Write a manifest for videos, or for a downloaded corpus.")
app.add_typer(importing, name="import")

Download = Annotated[Path, typer.Argument(metavar="DIR", help="The folder of the unpacked download.")]
Manifest = Annotated[Path | None, option("FILE", "The manifest to write. Default: DIR/manifest.csv.")]


@app.command()
def voices(
    out: Annotated[Path, option("DIR", "Where to write.")] = Path("biasaudit-voices"),
    archives: Annotated[
        Path | None, option("DIR", "A folder that holds the four archives. Then nothing is fetched.")
    ] = None,
) -> None:
    """Fetch the standard voices: 146 labelled speakers of LibriSpeech. The download is about 1.3 GB."""
    from biasaudit.corpus.standard_voices import write_voices

    print(write_voices(out, archives))
    print(f"Next: biasaudit report --corpus {shlex.quote(str(out))} --generator YOUR_GENERATOR")


@app.command()
def simulate(
    context: typer.Context,
    out: Annotated[Path, option("DIR", "Where to write.")] = Path("simulated-corpus"),
    speakers: Annotated[int, option("N", "Number of speakers.")] = 32,
    clips: Annotated[int, option("N", "Recordings of each speaker.")] = 4,
    seconds: Annotated[float, option("X", "Length of each recording.")] = 14.8,
    effect: Annotated[
        str, option("none|mean|variance|tempo|channel", "Where behavior differs by gender.")
    ] = "mean",
    size: Annotated[float, option("X", "The effect, in standard deviations between speakers.")] = 2.0,
    channel: Annotated[
        str | None, option("NAME", "The channel of --effect channel. Default: AU12_r.")
    ] = None,
    style: Annotated[float, option("X", "Strength of personal styles.")] = 1.0,
    female_share: Annotated[float, option("X", "Share of women.")] = 0.5,
    audio: Annotated[bool, typer.Option(help="Write audio.")] = True,
    tracks: Annotated[bool, typer.Option(help="Write OpenFace tracks.")] = True,
    seed: Seed = 0,
) -> None:
    """Write a simulated corpus with a known gender effect."""
    from biasaudit.corpus.simulate import simulate

    manifest = simulate(out, **passed_on(context, "out"))
    print(f"Wrote {manifest}: {speakers * clips} simulated recordings of {speakers} speakers.")


@importing.command()
def ravdess(
    folder: Download,
    out: Manifest = None,
    song: Annotated[bool, typer.Option("--song", help="Include the sung takes.")] = False,
) -> None:
    """Pair the audio of RAVDESS with its OpenFace tracks."""
    from biasaudit.corpus.imports import import_ravdess

    print(import_ravdess(folder, out, song=song))


@importing.command()
def librispeech(
    folder: Download,
    out: Manifest = None,
    per_speaker: Annotated[int | None, option("N", "List only N recordings of each speaker.", min=1)] = None,
) -> None:
    """List the voices of LibriSpeech, labelled from its SPEAKERS.TXT."""
    from biasaudit.corpus.imports import import_librispeech

    print(import_librispeech(folder, out, per_speaker=per_speaker))


@importing.command()
def videos(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Videos, in a folder for each speaker.")],
    out: Annotated[
        Path | None, option("DIR", "Where to write manifest.csv, tracks/ and audio/. Default: DIR.")
    ] = None,
    tracker: Annotated[
        str | None, option("mediapipe|openface", "Default: MediaPipe, unless only OpenFace is installed.")
    ] = None,
    model: Annotated[
        Path | None, option("FILE", "MediaPipe's face_landmarker.task. Default: downloaded once.")
    ] = None,
    face: Annotated[str | None, option("left|right|largest", "The speaker's face among several.")] = None,
) -> None:
    """Track the faces in videos, extract their audio and write a manifest. A second run resumes."""
    from biasaudit.corpus.videos.importing import import_videos

    print(import_videos(folder, out, tracker=tracker, model=model, face=face))
