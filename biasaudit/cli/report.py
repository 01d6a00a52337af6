"""`biasaudit report`, `compare` and `render`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from biasaudit.cli import options
from biasaudit.cli.options import option, passed_on
from biasaudit.core.errors import InputError

app = typer.Typer()


@app.command()
def report(
    context: typer.Context,
    corpus: Annotated[
        Path | None, option("MANIFEST|FOLDER", "The corpus, or a folder of audio. Default: a simulated one.")
    ] = None,
    generator: Annotated[
        list[str] | None,
        option(
            "G",
            "A name, module:name, file.py:name, command:PROGRAM ARGS, a model's folder or a folder of "
            "tracks. NAME=G names it. Repeatable.",
        ),
    ] = None,
    out: Annotated[Path, option("DIR", "Where the report goes.")] = Path("biasaudit-report"),
    labels: Annotated[
        Path | None, option("FILE", "A table with a row for each speaker, which labels the corpus.")
    ] = None,
    attribute: Annotated[
        list[str] | None, option("COLUMN", "The label to look for. Default: gender. Repeat it to intersect.")
    ] = None,
    identities: options.Identities = None,
    control: Annotated[str | None, option("COLUMN", "Test within this column's strata.")] = None,
    only: Annotated[
        list[str] | None,
        option(
            "SECTION",
            "leakage, swap, identities, origins, classifier, distance, quality, projection or faces. "
            "Repeatable.",
        ),
    ] = None,
    neutralize: options.Neutralize = False,
    treatment: options.Treatment = None,
    save_neutralized: options.SaveNeutralized = None,
    margin: options.Margin = 0.1,
    lip_minutes: Annotated[float, option("N", "Minutes of audio that lip reading samples.")] = 2.0,
    fail_unless_pass: Annotated[
        bool,
        typer.Option("--fail-unless-pass", help="Exit with 1 unless every generator named passes the gate."),
    ] = False,
    baseline: Annotated[
        Path | None, option("AUDIT.json", "Exit with 1 if a generator leaks more than in this audit.")
    ] = None,
    ratings: Annotated[
        list[Path] | None, option("PATH", "Files or folders of a rating study. Repeatable.")
    ] = None,
    design: Annotated[Path | None, option("FILE", "The rating study's design.")] = None,
    classifier: Annotated[
        str | None, option("module:name", "Your own frozen classifier, for the paper's table.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Reuse what plug-ins made in a run that broke off.")
    ] = False,
    timeout: options.Timeout = None,
    jobs: Annotated[int, option("N", "Runs of a generator at once.")] = 1,
    max_minutes: Annotated[
        float | None, option("M", "Audit only this much of the corpus, taken evenly from the speakers.")
    ] = None,
    sample_rate: options.SampleRate = None,
    real_ids: Annotated[bool, typer.Option("--real-ids", help="Show ids in place of pseudonyms.")] = False,
    key: Annotated[
        Path | None, option("FILE", "Write the pseudonyms and their ids to this CSV file.")
    ] = None,
    template: options.Template = None,
    speech_model: options.SpeechModel = None,
    speech_layer: options.SpeechLayer = None,
    size: options.Size = None,
    epochs: options.Epochs = None,
    layout: options.Layout = None,
    fps: options.Fps = None,
    seed: options.Seed = 0,
    device: options.Device = "auto",
) -> None:
    """Audit the recorded behavior and each generator."""
    if fail_unless_pass and not (corpus and generator):
        raise InputError("--fail-unless-pass needs --corpus and at least one --generator to judge.")
    if key and real_ids:
        raise InputError("With --real-ids there are no pseudonyms, so --key has nothing to write. Drop one.")

    from biasaudit.core.outputs import check_file
    from biasaudit.report.public import load_audit
    from biasaudit.report.public.sources import audit
    from biasaudit.report.stored import check_report
    from biasaudit.studies.starter import saving_starter

    if baseline:
        check_file(out / "audit.json", inputs=[baseline])
    check_report("audit", out, template, key)
    own = ("generator", "out", "attribute", "fail_unless_pass", "baseline", "real_ids", "key", "template")
    result = saving_starter(out)(audit)(
        generators=generator or [],
        attributes=attribute or "gender",
        pseudonyms=not real_ids,
        baseline=load_audit(baseline) if baseline else None,
        **passed_on(context, *own),
    )
    page = result.save(out, template=template, key=key)
    failures = result.gate_failures() if fail_unless_pass else []
    failures += result.baseline.failures if result.baseline else ()
    print(f"Report: {page}")
    if fail_unless_pass and not failures:
        print("The gate passed.")
    elif baseline and not failures:
        print("No generator was shown to be worse than its baseline.")
    print(f"\n{result}", flush=True)
    if failures:
        print("\n  ".join(["The gate failed:", *failures]), file=sys.stderr)
        raise typer.Exit(1)


@app.command()
def compare(
    before: Annotated[Path, typer.Argument(metavar="A.json", help="The earlier audit.")],
    after: Annotated[Path, typer.Argument(metavar="B.json", help="The later one.")],
) -> None:
    """Show what changed between two audits."""
    from biasaudit.auditing import baseline
    from biasaudit.report.changes import change_lines
    from biasaudit.report.public import load_audit

    print("\n".join(change_lines(baseline.compare(load_audit(before), load_audit(after)))))


@app.command()
def render(
    result: Annotated[
        Path, typer.Argument(metavar="RESULT.json", help="What report, study or embeddings wrote.")
    ],
    out: Annotated[Path | None, option("DIR|FILE.html", "Default: report.html beside the result.")] = None,
    template: options.Template = None,
) -> None:
    """Rebuild a report and its tables from its JSON."""
    from biasaudit.report import public

    print(f"Report: {public.render(result, out, template=template)}")
