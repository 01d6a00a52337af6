"""`biasaudit generate` and `biasaudit check`."""

from pathlib import Path
from typing import Annotated

import typer

from biasaudit.cli import options
from biasaudit.cli.options import option, passed_on

app = typer.Typer()

FORMS = (
    "static, an installed plug-in, package.module:name, path/to/file.py:name, command:PROGRAM ARGS, "
    "or a folder that train wrote"
)


@app.command()
def generate(
    context: typer.Context,
    generator: Annotated[str, option("G", f"One of: {FORMS}.")],
    audio: Annotated[Path | None, typer.Argument(metavar="AUDIO", help="WAV, FLAC, MP3, M4A or OGG.")] = None,
    corpus: Annotated[
        Path | None,
        option("MANIFEST", "Animate every recording. Beside AUDIO, the voices to fit a --treatment on."),
    ] = None,
    out: Annotated[
        Path | None,
        option("FILE|DIR", "Default: a file named after AUDIO, or biasaudit-tracks with --corpus."),
    ] = None,
    speaking: Annotated[Path | None, option("FILE", "Speech intervals of AUDIO. Default: detected.")] = None,
    text: Annotated[str | None, option("WORDS", "The transcript of AUDIO.")] = None,
    identities: options.Identities = None,
    identity: Annotated[str | None, option("NAME", "Which of them to animate. Default: the first.")] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="With --corpus, go on with a run that stopped.")
    ] = False,
    neutralize: options.Neutralize = False,
    treatment: options.Treatment = None,
    save_neutralized: options.SaveNeutralized = None,
    timeout: options.Timeout = None,
    sample_rate: options.SampleRate = None,
    layout: options.Layout = None,
    fps: options.Fps = None,
    speech_model: options.SpeechModel = None,
    speech_layer: options.SpeechLayer = None,
    seed: options.Seed = 0,
    device: options.Device = "auto",
) -> None:
    """Animate one recording, or a whole corpus, in the generator's own layout."""
    neutralize = neutralize or treatment is not None or save_neutralized is not None
    if (audio is None) == (corpus is None) and not (neutralize and audio):
        raise typer.BadParameter("Give either AUDIO or --corpus MANIFEST.")
    if (speaking or text) and not audio:
        raise typer.BadParameter("--speaking and --text are for AUDIO. A corpus has columns of those names.")
    from biasaudit.corpus.identities import one_identity
    from biasaudit.generators import export
    from biasaudit.generators.loader import Spec
    from biasaudit.generators.source import RunOptions

    own = ("generator", "audio", "corpus", "out", "speaking", "neutralize", "treatment", "save_neutralized")
    run = RunOptions(**passed_on(context, *own, "text", "identities", "identity"))
    who = one_identity(identities, identity)
    source: Spec = generator
    folder = out or Path("biasaudit-tracks")
    if neutralize:
        from biasaudit.auditing.neutralizing import treat_for_export

        if audio:
            export.check_track(out)
        elif corpus:
            export.check_tracks(folder, corpus)
        source = treated = treat_for_export(generator, treatment, corpus, audio, run, save_neutralized, who)
    if audio:
        out, frames = export.write_recording(source, audio, out, run, speaking, text, who)
        print(f"Wrote {frames} frames to {out}")
    elif corpus:
        count = export.write_corpus(source, corpus, folder, run, who)
        print(f"Wrote {count} tracks to {folder}")
    if neutralize:
        print(f"That is {treated}. `biasaudit report` measures its gain and its price.")


@app.command()
def check(
    context: typer.Context,
    generator: Annotated[str, typer.Argument(metavar="G", help=f"A folder of tracks, {FORMS}.")],
    identities: options.Identities = None,
    timeout: options.Timeout = None,
    sample_rate: options.SampleRate = None,
    layout: options.Layout = None,
    fps: options.Fps = None,
    speech_model: options.SpeechModel = None,
    speech_layer: options.SpeechLayer = None,
    seed: options.Seed = 0,
    device: options.Device = "auto",
) -> None:
    """Test a generator against the protocol. Exits with 1 if it fails."""
    from biasaudit.generators.check import check as run_checks

    report = run_checks(**passed_on(context))
    print(report)
    if not report.passed:
        raise typer.Exit(1)
