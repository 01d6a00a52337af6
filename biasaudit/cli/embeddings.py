"""Commands for face descriptors."""

import math
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from biasaudit.cli.options import Margin, Seed, Template, option
from biasaudit.core.errors import InputError

if TYPE_CHECKING:
    from biasaudit.embeddings.results import EmbeddingsResult

app = typer.Typer()
commands = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.add_typer(commands, name="embeddings", help="Audit and debias face descriptors.")

File = Annotated[Path, typer.Argument(metavar="FILE", help="Descriptors: npz, CSV or Parquet.")]
Out = Annotated[Path, option("DIR", "Folder to write to.")]
Descriptor = Annotated[
    str | None, option("NAME", "The descriptors' array, list column or column stem, if in doubt.")
]
Identity = Annotated[
    str | None, option("NAME", "Array or column of identities. Default: identity, person or subject.")
]
Attribute = Annotated[str, option("NAME", "Array or column of groups.")]
Labels = Annotated[Path | None, option("FILE", "A table by identity that holds the attribute.")]
Groups = Annotated[str | None, option("CODE=NAME,...", "Names for group codes, such as 0=female,1=male.")]
Similarity = Annotated[str, option("cosine|euclidean", "How pairs are scored.")]
View = Annotated[bool, typer.Option(help="Draw the UMAP view.")]


@commands.command()
def audit(
    file: File,
    out: Out = Path("embeddings-audit"),
    descriptor: Descriptor = None,
    identity: Identity = None,
    attribute: Attribute = "gender",
    labels: Labels = None,
    groups: Groups = None,
    similarity: Similarity = "cosine",
    margin: Margin = 0.1,
    include_fitted: Annotated[
        bool, typer.Option("--include-fitted", help="Also audit identities that a debiaser was fitted on.")
    ] = False,
    view: View = True,
    template: Template = None,
    seed: Seed = 0,
) -> None:
    """Measure how well the attribute is read, and how verification differs between groups."""
    from biasaudit.embeddings.reading import read_descriptors
    from biasaudit.report.stored import check_report, save

    check_report("embeddings", out, template)
    names = _group_names(groups)
    data = read_descriptors(
        file, descriptor=descriptor, identity=identity, attribute=attribute, names=names, labels=labels
    )
    from biasaudit.embeddings.stages import audit_embeddings

    options: dict[str, Any] = {"similarity": similarity, "margin": margin, "view": view, "seed": seed}
    result = audit_embeddings(data, include_fitted=include_fitted, **options)
    _print_summary(result, save(result, out, template))


@commands.command()
def debias(
    file: File,
    method: Annotated[str, option("agd|corrpca|leace|transport", "The debiaser.")],
    tpe: Annotated[bool, typer.Option("--tpe", help="Follow it with a triplet embedding.")] = False,
    out: Out = Path("embeddings-debiased"),
    setting: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A parameter of the method. May be repeated."),
    ] = None,
    fit_share: Annotated[float, option("X", "Share of the identities to fit on.")] = 0.5,
    descriptor: Descriptor = None,
    identity: Identity = None,
    attribute: Attribute = "gender",
    labels: Labels = None,
    groups: Groups = None,
    similarity: Similarity = "cosine",
    margin: Margin = 0.1,
    view: View = True,
    template: Template = None,
    seed: Seed = 0,
) -> None:
    """Fit a debiaser on some identities, audit it on the others, and write the new descriptors."""
    from biasaudit.core.outputs import Content, check_file
    from biasaudit.embeddings.reading import read_file
    from biasaudit.embeddings.storage import FILE_NAME, transform_bytes
    from biasaudit.report.stored import check_report, save

    check_report("embeddings", out, template)
    descriptors, transform = out / "embeddings.npz", out / FILE_NAME
    for path in (descriptors, transform):
        check_file(path, inputs=[file])
    settings = {
        key: _value(text) for key, text in _assignments(setting or [], "--set", "strength=30").items()
    }
    content = read_file(file, descriptor, (identity or "identity", attribute))
    data = content.labelled(identity, attribute, _group_names(groups), labels)
    from biasaudit.embeddings.debias import debias_embeddings

    options: dict[str, Any] = {"similarity": similarity, "margin": margin, "view": view, "seed": seed}
    done = debias_embeddings(data, method, tpe=tpe, settings=settings, fit_share=fit_share, **options)
    others: dict[Path, Content] = {
        descriptors: lambda draft: content.write(draft, done.values, done.fitted),
        transform: transform_bytes(done.transform, data.values[done.fitted]),
    }
    _print_summary(done.result, save(done.result, out, template, others))
    print(f"Descriptors: {descriptors}\nTransform: {transform}")


@commands.command()
def apply(
    file: File,
    transform: Annotated[Path, option("PATH", "A stored transform, or the folder that debias wrote.")],
    out: Annotated[Path, option("FILE.npz", "File to write.")] = Path("debiased.npz"),
    descriptor: Descriptor = None,
) -> None:
    """Apply a stored transform to new descriptors. They need no labels."""
    if out.suffix.casefold() != ".npz" or out.is_dir():
        raise InputError(f"--out is {out}, but must name an npz file, such as debiased.npz.")
    from biasaudit.core.outputs import check_file, write_file
    from biasaudit.embeddings.reading import read_file
    from biasaudit.embeddings.storage import fitted_rows, load_transform

    check_file(out, inputs=[file])
    steps, content = load_transform(transform), read_file(file, descriptor)
    values = content.values
    if values.shape[1] != steps.n_features_in_:
        raise InputError(
            f"{file} has {values.shape[1]} values a descriptor, but the transform was fitted on "
            f"{steps.n_features_in_}. Use descriptors from the same face model."
        )
    fitted = fitted_rows(transform, values) | content.fitted
    marks = fitted if fitted.any() else None
    write_file(out, lambda draft: content.write(draft, steps.transform(values), marks))
    print(f"Wrote {len(values):,} descriptors to {out}")
    if fitted.any():
        print(f"Rows marked as fitted, whose identities an audit leaves out: {fitted.sum():,}.")


def _print_summary(result: "EmbeddingsResult", page: Path) -> None:
    from biasaudit.report.embeddings import summary_lines

    print(*summary_lines(result), f"Report: {page}", sep="\n")


def _group_names(groups: str | None) -> dict[str, str]:
    return _assignments(groups.split(",") if groups else [], "--groups", "0=female,1=male")


def _assignments(items: Iterable[str], option: str, example: str) -> dict[str, str]:
    found = {}
    for item in items:
        name, _, value = (part.strip() for part in item.partition("="))
        if not name or not value:
            raise InputError(f"{option} has {item!r}, but takes the form {example}.")
        found[name] = value
    return found


def _value(text: str) -> Any:
    """A finite number if the text is one, and else the text."""
    with suppress(ValueError):
        return int(text)
    with suppress(ValueError):
        if math.isfinite(number := float(text.replace(",", "."))):
            return number
    return text
