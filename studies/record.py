"""Keep what a study measured, and show it in the docs.

A study's table is committed in studies/output with the commit and the machine that gave it. A doc shows the
same table between the lines `<!-- NAME -->` and `<!-- /NAME -->`, and a test compares the two.
"""

import os
import platform
import re
import subprocess
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).parents[1]


def table(head: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (head, ["---"] * len(head), *rows))


def span(values: Iterable[float | None], digits: int = 2) -> str:
    """The range over seeds, of those that have a value."""
    ordered = [f"{each:.{digits}f}" for each in sorted(each for each in values if each is not None)]
    return "–".join(dict.fromkeys(ordered[:1] + ordered[-1:])) or "–"


def tally(words: Iterable[str]) -> str:
    """The word, or each word with its count if the seeds disagree."""
    counts = Counter(words).most_common()
    return ", ".join(f"{count} `{word}`" if len(counts) > 1 else f"`{word}`" for word, count in counts)


def processor() -> str:
    import torch  # Only now, so that it adds nothing to the time and memory that a study measures.

    return str(torch.cpu.get_capabilities()["cpu_name"])


def record(name: str, table: str, machine: str | None = None) -> None:
    """Print a table of Markdown, write it to studies/output/NAME.md, and refresh the docs that show it."""
    table = table.strip()
    print(table, flush=True)
    commit = subprocess.check_output(["git", "rev-parse", "--short", "HEAD"], cwd=ROOT, text=True).strip()
    machine = machine or f"{os.cpu_count()} cores of {processor()}, {platform.system()}"
    path = ROOT / "studies" / "output" / f"{name}.md"
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"Commit {commit}, on {machine}.\n\n{table}\n", encoding="utf-8")

    start, end = f"<!-- {name} -->\n", f"<!-- /{name} -->"
    block = re.compile(f"{re.escape(start)}.*?{re.escape(end)}", re.DOTALL)
    for page in (page for folder in (".", "docs", "generators") for page in (ROOT / folder).glob("*.md")):
        if start in (text := page.read_text(encoding="utf-8")):
            page.write_text(block.sub(lambda _: f"{start}{table}\n{end}", text), encoding="utf-8")
