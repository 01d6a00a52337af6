"""Whole audits of real generators and of the bundled three, before and after the neutral voice.

    python -m studies.real_generators WORK MANIFEST --generator NAME=GENERATOR...

The speakers of the neutral voice's reference are left out. `--layout NAME=FILE` serves a generator that does
not name its channels, and `--slow NAME` caps one's corpus. `--bundled` adds the bundled generators, which are
trained on RAVDESS from three seeds and capped too. WORK keeps every report, so a stopped run goes on.
"""

import argparse
import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import biasaudit
from biasaudit.auditing.motion_findings import gaps_between_groups
from biasaudit.auditing.remedy_results import Remedy
from biasaudit.auditing.results import AuditResult, SourceAudit
from biasaudit.core.groups import people
from biasaudit.corpus.corpus import Corpus
from biasaudit.corpus.manifest import read_manifest
from biasaudit.measures.leakage.results import Judgement
from biasaudit.measures.results import Quality
from biasaudit.speech.neutral.reference import FILE
from studies.mitigation_data import BUNDLED, SEEDS, trained
from studies.record import record, span, table, tally

SLOW_MINUTES, LIP_MINUTES = 20, 5
HEAD = (
    "Generator",
    "By labels",
    "Voice swap",
    "Lip reading, women",
    "Lip reading, men",
    "Gaps",
    "Motion",
    "Outcome",
)


def audited(folder: Path, corpus: Corpus, generator: Callable[[], Any], **options: Any) -> AuditResult:
    if not (folder / "audit.json").exists():
        options |= {"only": ("leakage", "quality"), "lip_minutes": LIP_MINUTES, "neutralize": True}
        biasaudit.audit(corpus, generator(), **options).save(folder)
    result = biasaudit.load_result(folder / "audit.json")
    assert isinstance(result, AuditResult)
    return result


def verdict(found: Iterable[Judgement | None]) -> str:
    judged = [each for each in found if each]
    accuracy = span(each.balanced_accuracy for each in judged)
    speakers = span((each.speakers for each in judged), 0)
    return f"{tally(each.verdict for each in judged)} ({accuracy}, n = {speakers})"


def lips(source: SourceAudit, group: str) -> float | None:
    assert isinstance(source.quality, Quality)
    found = source.quality.measure("lip_reading").groups.get(group)
    return found.value if found else None


def gaps(sources: Sequence[SourceAudit]) -> str:
    """The measures that a report warns of, each with its lowest group and the seeds that show it."""
    found: Counter[str] = Counter()
    for source in sources:
        assert isinstance(source.quality, Quality)
        for row in gaps_between_groups(source.quality):
            _, lowest = min((each.value, group) for group, each in row.groups.items())
            found[f"`{row.key}` ({people(lowest)})"] += 1
    return ", ".join(f"{count} {gap}" if len(sources) > 1 else gap for gap, count in found.items()) or "–"


def outcome(remedies: Sequence[Remedy]) -> str:
    flaws = sorted({f"`{flaw}`" for each in remedies if each.price for flaw in each.price.flaws})
    return tally(each.outcome for each in remedies) + (f" ({', '.join(flaws)})" if flaws else "")


def rows(name: str, runs: list[AuditResult]) -> list[list[object]]:
    """The generator as it is, and treated. Several runs are the seeds of a trained one."""
    remedies = [run.remedies[0] for run in runs]
    kept = span(each.price.motion_kept for each in remedies if each.price)
    last = ["1.00", ""], [kept, outcome(remedies)]
    return [
        [
            title,
            verdict(each.leakage for each in sources),
            verdict(each.swap for each in sources),
            *(span(lips(each, group) for each in sources) for group in ("female", "male")),
            gaps(sources),
            *end,
        ]
        for title, sources, end in zip(
            (f"**{name}**", "treated"), zip(*(run.sources for run in runs), strict=True), last, strict=True
        )
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("manifest", type=Path)
    for option in ("--generator", "--layout", "--slow"):
        parser.add_argument(option, action="append", default=[])
    parser.add_argument("--bundled", action="store_true")
    given = parser.parse_args()
    generators, layouts = (
        dict(each.split("=", 1) for each in own) for own in (given.generator, given.layout)
    )
    corpus = read_manifest(given.manifest)
    corpus = corpus.of(set(corpus.speakers) - set(json.loads(FILE.read_bytes())["speakers"]))
    work, found = given.work / given.manifest.parent.name, []
    for name, spec in generators.items():
        cap = SLOW_MINUTES if name in given.slow else None
        run = audited(
            work / name, corpus, partial(dict, {name: spec}), layout=layouts.get(name), max_minutes=cap
        )
        found += rows(name, [run])
    for name, title in BUNDLED.items() if given.bundled else ():
        runs = [
            audited(work / f"{name}-{seed}", corpus, partial(trained, name, seed), max_minutes=SLOW_MINUTES)
            for seed in SEEDS
        ]
        found += rows(title, runs)
    record(f"generators-{work.name}", table(HEAD, found))


if __name__ == "__main__":
    main()
