"""An audit as the terminal shows it. It ends with a table of the verdicts and one next step."""

from collections.abc import Iterator

from biasaudit.auditing.results import RESTATED, AuditResult
from biasaudit.report import remedy
from biasaudit.report.changes import change_lines
from biasaudit.report.headline import headline
from biasaudit.report.sources import blockers, label, speaker_nouns, verdicts_on
from biasaudit.report.verdicts import Words
from biasaudit.report.wording import joined, percent


def summary(result: AuditResult) -> str:
    opening, baseline = headline(result), []
    if result.baseline:
        baseline = ["\n  ".join(["Against the baseline:", *change_lines(result.baseline)])]
    blocks = [
        "\n".join(_findings(result)),
        *baseline,
        "\n".join(opening.conclusion),
        " ".join(["Where it shows:", *opening.where]) if opening.where else "",
        "\n".join(_table(result)),
        f"Next: {opening.step.text}",
    ]
    return "\n\n".join(filter(None, blocks))


def _findings(result: AuditResult) -> Iterator[str]:
    """Each once, however many sources have it. The table and the conclusion say those that are left out."""
    owners: dict[tuple[str, str], list[str]] = {}
    for each in result.findings:
        if each.code not in RESTATED and not remedy.in_claim(result, each):
            owners.setdefault((each.code, each.seen), []).append(each.source or "corpus")
    for (code, seen), names in owners.items():
        yield f"[{code}] {joined(names)}: {seen}"


def _table(result: AuditResult) -> Iterator[str]:
    cells = [
        {each.question: _cell(each) for each in verdicts_on(result, source)} for source in result.sources
    ]
    questions = list(dict.fromkeys(question for row in cells for question in row))
    rows = [["source", *questions, ""]]
    for source, own in zip(result.sources, cells, strict=True):
        blocked = "blocked" if blockers(result, source) else ""
        rows.append([label(source), *(own.get(question, "-") for question in questions), blocked])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    simulated = " The corpus is simulated, and says nothing about real people." if result.simulated else ""
    speakers = speaker_nouns(result).count(result.corpus.speakers)
    version = result.corpus.standard_voices
    corpus = f"the standard voices, version {version}:" if version else "a corpus of"
    yield f"Verdicts and accuracy, on {corpus} {speakers}.{simulated}"
    for row in rows:
        yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()


def _cell(words: Words) -> str:
    accuracy = words.found.balanced_accuracy
    return f"{words.found.verdict} ({'not tested' if accuracy is None else percent(accuracy, 1)})"
