"""The line beside each fold's title: its answer, so that a closed page still tells the story."""

from biasaudit.auditing.results import AuditResult
from biasaudit.core.results import NotApplicable
from biasaudit.report.leakage_tables import reading
from biasaudit.report.sources import verdicts
from biasaudit.report.wording import counted, joined, percent

NOT_APPLICABLE = "not applicable"
ORIGINS = {"speech features": "the voice", "speaking mask": "the timing of speech"}


def hints(result: AuditResult) -> dict[str, str]:
    return {
        "findings": ", ".join(dict.fromkeys(finding.code.replace("-", " ") for finding in result.findings)),
        "effects": _effects(result),
        "origins": _origins(result),
        "comparisons": _comparisons(result),
        "columns": _columns(result),
        "dropped": _dropped(result),
    }


def _effects(result: AuditResult) -> str:
    shown = [(name, each.effects[0]) for name, each in verdicts(result) if each.effects]
    if not shown:
        return NOT_APPLICABLE
    shown = [(name, effect) for name, effect in shown if effect.holds]
    if not shown:
        return "no single channel stands out"
    name, effect = max(shown, key=lambda pair: pair[1].size)
    return f"{effect.words}, in {name}"


def _origins(result: AuditResult) -> str:
    parts = [
        f"{ORIGINS[origin.name]} reads {percent(origin.leakage.balanced_accuracy)}"
        for origin in result.origins
        if not isinstance(origin.leakage, NotApplicable) and origin.leakage.balanced_accuracy is not None
    ]
    return ", ".join(parts) or NOT_APPLICABLE


def _comparisons(result: AuditResult) -> str:
    readings = [
        reading(each) for each in result.comparisons if not isinstance(each.difference, NotApplicable)
    ]
    if len(readings) < 2:
        return readings[0] if readings else NOT_APPLICABLE
    shown = sum(each != "no difference shown" for each in readings)
    return f"a difference shown in {shown} of {len(readings)} pairs"


def _columns(result: AuditResult) -> str:
    differing = [each.column for each in result.covariates if each.differs]
    return joined(differing) or ("no difference shown" if result.covariates else NOT_APPLICABLE)


def _dropped(result: AuditResult) -> str:
    notes = len(result.corpus.notes) + sum(len(source.notes) for source in result.sources)
    parts = [counted(notes, "note")] if notes else []
    parts += ["spellings merged"] if any(each.merged for each in result.corpus.labels) else []
    parts += ["labels missing"] if any(each.missing for each in result.corpus.labels) else []
    parts += ["channels left out"] if result.corpus.left_out_channels else []
    return ", ".join(parts) or "nothing"
