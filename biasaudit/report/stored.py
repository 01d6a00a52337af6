"""Results on disk: the files of each kind of report."""

from collections.abc import Mapping
from pathlib import Path

from biasaudit.auditing.results import AuditResult
from biasaudit.core.errors import InputError
from biasaudit.core.outputs import Content, check_file, check_folder, write_file, write_folder
from biasaudit.core.progress import log, watched
from biasaudit.embeddings.results import EmbeddingsResult
from biasaudit.report.stored_words import with_words
from biasaudit.report.tables import Table, export_files
from biasaudit.studies import StudyResult

Result = AuditResult | StudyResult | EmbeddingsResult
FIGURES = ("verdicts", "effects", "swap", "tradeoff")


def _tables(names: str) -> tuple[str, ...]:
    return tuple(f"tables/{name}.{suffix}" for name in names.split() for suffix in ("csv", "tex"))


FILES = {
    "audit": (
        *("report.html", "audit.json", "references.bib"),
        *(f"{name}.{suffix}" for name in ("methods", "results") for suffix in ("txt", "tex")),
        *(f"figures/{name}.{suffix}" for name in FIGURES for suffix in ("pdf", "svg", "tex")),
        *_tables(
            "verdicts probes effects origins comparisons other_columns speakers labels dropped training"
        ),
        *_tables("quality quality_by_group baseline swap swap_* remedy_* table[123]_* study_*"),
    ),
    "study": ("report.html", "study.json", "results.txt", "results.tex", *_tables("study_*")),
    "embeddings": ("report.html", "embeddings.json", *_tables("embeddings_*")),
}
"""What each kind of report may write. These are checked before the work, and an earlier report's go."""


def check_report(kind: str, folder: Path, theme: Path | None, key: Path | None = None) -> None:
    """Refuse what would keep a report from being saved, before the work that it reports on."""
    from biasaudit.report.page import check_theme

    check_folder(folder, FILES[kind])
    if theme is not None:
        check_theme(theme)
    if key is not None:
        check_file(key)
        place, shared = key.resolve(), folder.resolve()
        if shared.is_relative_to(place) or any(place.match(f"{shared.name}/{each}") for each in FILES[kind]):
            raise InputError(f"The key cannot be {key}, where the report goes. Name another file.")


@watched()
def save(
    result: Result, folder: Path, theme: Path | None, others: Mapping[Path, Content] | None = None
) -> Path:
    """Write everything of a result, and `others` with it, all or nothing. Returns the report's path."""
    page, result = folder / "report.html", with_words(result)
    stored = result.model_dump_json(indent=None if result.kind == "audit" else 1) + "\n"
    files = {**report_files(result, page, theme), folder / f"{result.kind}.json": stored, **(others or {})}
    write_folder(folder, files, outdated=FILES[result.kind])
    return page


def save_audit(result: AuditResult, folder: Path, theme: Path | None, key: Path | None) -> Path:
    """Write everything of an audit, and the key of its pseudonyms if `key` names a file."""
    ids = result.key
    if key and not ids:
        why = "was read from a file" if result.pseudonyms else "shows the real ids"
        raise InputError(f"There is no key to write to {key}: this audit {why}.")
    check_report("audit", folder, theme, key)
    page = save(result, folder, theme)
    if key:
        write_file(key, Table("key", "Pseudonyms", ("kind", "pseudonym", "id"), ids).csv())
        if key.resolve().is_relative_to(folder.resolve()):
            log.warning("%s undoes the pseudonyms. Move it out of the folder before you share that.", key)
    return page


def report_files(result: Result, page: Path, theme: Path | None) -> dict[Path, str | bytes]:
    """The page, and all else beside it that is built from the result."""
    result = with_words(result)
    others: Mapping[Path, str | bytes] = {}
    if isinstance(result, AuditResult):
        from biasaudit.report.audit_page import audit_tables, render_audit
        from biasaudit.report.paper.files import paper_files

        others = paper_files(result, page.parent)
        html, tables = render_audit(result, theme, others), audit_tables(result)
    elif isinstance(result, StudyResult):
        from biasaudit.report.study import render_study, study_tables, study_texts

        html, tables = render_study(result, theme), study_tables(result)
        others = study_texts(result, page.parent)
    else:
        from biasaudit.report.embeddings import render_embeddings
        from biasaudit.report.embeddings_tables import embeddings_tables

        html, tables = render_embeddings(result, theme), embeddings_tables(result)
    return {page: html, **others, **export_files(tables, page.parent / "tables")}
