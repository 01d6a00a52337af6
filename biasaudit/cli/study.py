"""`biasaudit study`."""

from pathlib import Path
from typing import Annotated

import typer

from biasaudit.cli.options import Template, option, passed_on

app = typer.Typer()


def _column(text: str) -> typer.models.OptionInfo:
    return typer.Option(metavar="C", help=f"Column of {text}, if its name does not tell.")


@app.command()
def study(
    context: typer.Context,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Rating files, or folders of them.")],
    design: Annotated[Path | None, option("FILE", "TOML file of names, speaker genders and rules.")] = None,
    participant: Annotated[str | None, _column("participant ids")] = None,
    condition: Annotated[str | None, _column("conditions")] = None,
    score: Annotated[str | None, _column("scores")] = None,
    scene: Annotated[str | None, _column("scenes")] = None,
    criterion: Annotated[str | None, _column("criteria")] = None,
    rows_per_participant: Annotated[
        int | None, option("N", "For a file with no participant id.", min=1)
    ] = None,
    scale: Annotated[tuple[float, float] | None, option("LOW HIGH", "Ends of the rating scale.")] = None,
    margin: Annotated[float | None, option("POINTS", "Largest difference that does not matter.")] = None,
    template: Template = None,
    out: Annotated[Path, option("DIR", "Where the results go.")] = Path("biasaudit-study"),
) -> None:
    """Analyze a rating study: screening, ANOVA, paired tests, plots and a results paragraph."""
    from biasaudit.core.progress import log
    from biasaudit.report.public import analyze_study
    from biasaudit.report.stored import check_report
    from biasaudit.studies.paragraphs import summary_text
    from biasaudit.studies.starter import saving_starter

    check_report("study", out, template)
    with saving_starter(out):
        result = analyze_study(**passed_on(context, "template", "out"))
    result.save(out, template=template)
    for finding in result.findings:
        log.warning("Warning: %s %s %s", finding.seen, finding.matters, finding.remedy)
    print(summary_text(result))
    print(f"\nWrote {out / 'report.html'}, with study.json, results.txt and tables/ beside it.")
