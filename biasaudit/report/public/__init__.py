"""Results as users get them: with the conveniences that need a report, such as `save`."""

import json
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, ParamSpec, TypeVar

from pydantic import ValidationError

from biasaudit import studies
from biasaudit.auditing.results import AuditResult
from biasaudit.core.errors import InputError
from biasaudit.core.outputs import write_folder
from biasaudit.core.results import Frozen
from biasaudit.core.stored_json import parse_versioned
from biasaudit.core.tables import read_text
from biasaudit.embeddings.results import EmbeddingsResult
from biasaudit.report import stored
from biasaudit.report.migration import migrate
from biasaudit.report.stored_words import with_words
from biasaudit.report.terminal import summary
from biasaudit.studies import StudyResult

if TYPE_CHECKING:
    import pandas as pd

SCHEMA = 1
Place = str | Path
Options = ParamSpec("Options")
Public = TypeVar("Public", bound=Frozen)


class AuditReport(AuditResult):
    """An audit that can be saved and shown."""

    def save(self, folder: Place, *, template: Place | None = None, key: Place | None = None) -> Path:
        """Write report.html, audit.json, tables/ and a paper's parts, and return the report's path.

        `key` names a CSV file for the pseudonyms and their ids. Keep it out of what you share.
        """
        return stored.save_audit(self, Path(folder), _path(template), _path(key))

    def tables(self) -> "dict[str, pd.DataFrame]":
        """Every table of the report, by name, with the columns of its CSV export."""
        from biasaudit.report.audit_page import audit_tables

        return {table.name: table.to_frame() for table in audit_tables(self)}

    def __str__(self) -> str:
        return summary(self)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        from biasaudit.report.audit_page import render_audit
        from biasaudit.report.page import notebook_view

        return notebook_view(render_audit(self))


class StudyReport(StudyResult):
    """A rating study that can be saved."""

    def save(self, folder: Place, *, template: Place | None = None) -> Path:
        """Write report.html, study.json, the paragraphs and tables/, and return the report's path."""
        return stored.save(self, Path(folder), _path(template))


class EmbeddingsReport(EmbeddingsResult):
    """An audit of descriptors that can be saved."""

    def save(self, folder: Place, *, template: Place | None = None) -> Path:
        """Write report.html, embeddings.json and tables/, and return the report's path."""
        return stored.save(self, Path(folder), _path(template))


Report = AuditReport | StudyReport | EmbeddingsReport
KINDS: dict[str, type[Report]] = {"audit": AuditReport, "study": StudyReport, "embeddings": EmbeddingsReport}


def as_public(kind: type[Public], result: Frozen) -> Public:
    """The result in its public class, with the words that a stored one holds."""
    result = with_words(result)
    return kind.model_construct(**dict(result))


def returning(kind: type[Public], function: Callable[Options, Frozen]) -> Callable[Options, Public]:
    """`function`, with its result in the public class."""
    return wraps(function)(lambda *given, **options: as_public(kind, function(*given, **options)))


analyze_study = returning(StudyReport, studies.analyze_study)


def load_result(path: Place) -> Report:
    """Read the JSON that `report`, `study` or `embeddings` wrote."""
    path, wanted = Path(path), "Give the JSON file that report, study or embeddings wrote."
    text = read_text(path)
    content = parse_versioned(text, path, "schema", SCHEMA, wanted)
    if "schema" not in content or str(content.get("kind")) not in KINDS:
        raise InputError(f"{path} is not a result of biasaudit. {wanted}")
    try:
        return KINDS[content["kind"]].model_validate_json(json.dumps(migrate(content)))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise InputError(f"{path} is damaged at {place}: {first['msg']}. Run its command again.") from error


def load_audit(path: Place) -> AuditReport:
    """Read the JSON that `report` wrote."""
    if isinstance(result := load_result(path), AuditReport):
        return result
    raise InputError(f"{path} is from `biasaudit {result.kind}`. Give an audit.json that `report` wrote.")


def render(path: Place, out: Place | None = None, *, template: Place | None = None) -> Path:
    """Rebuild a report and its tables from its JSON. `out` is a folder or an .html file."""
    out = Path(path).parent if out is None else Path(out)
    page = out if out.suffix.casefold() in (".html", ".htm") else out / "report.html"
    write_folder(page.parent, stored.report_files(load_result(path), page, _path(template)))
    return page


def _path(place: Place | None) -> Path | None:
    return None if place is None else Path(place)
