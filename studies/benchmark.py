"""Time and memory of every command and its Python call, on a small input and on one ten times as large.

    python -m studies.benchmark                          # the usual rows
    python -m studies.benchmark leakage power --against ../other-checkout
    python -m studies.benchmark --list

All inputs but the videos are simulated. Each run is a fresh process with an empty cache. Only
UMAP's compiled code is kept, as it is on a user's machine. It needs Linux or macOS.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from string import Formatter

from studies import benchmark_inputs
from studies.record import record, table

HERE = Path(__file__).resolve().parents[1]
GENERATOR = f"{HERE / 'examples' / 'small_generators.py'}:follow_loudness"


@dataclass(frozen=True)
class Job:
    """In `command` and `call`, {n} is the size, {out} a new folder and {generator} a small example.

    Any other field is a function of `benchmark_inputs`, or another job, whose output it stands for.
    """

    command: str
    call: str | None = None
    sizes: tuple[int, ...] = (1,)
    unit: str = ""
    cold: bool = False
    """Whether compiled code is made anew, as on a machine's first run."""


USUAL = {
    "help": Job("--help", "pass"),
    "simulate": Job(
        "simulate --speakers {n} --out {out}", "b.simulate('{out}', speakers={n})", (4, 40), "speakers"
    ),
    "import-librispeech": Job("import librispeech {librispeech} --out {out}", None, (2000, 20_000), "files"),
    "import-ravdess": Job("import ravdess {ravdess} --out {out}", None, (140, 1400), "takes"),
    "leakage": Job(
        "report --corpus {tracks} --only leakage --out {out}",
        "b.audit('{tracks}', only='leakage').save('{out}')",
        (10, 100),
        "speakers of 60 s",
    ),
    "report": Job(
        "report --corpus {corpus} --generator {generator} --out {out}",
        "b.audit('{corpus}', '{generator}').save('{out}')",
        (6, 60),
        "speakers of 8 s",
    ),
    "labels": Job(
        "report --corpus {by_speaker} --labels {by_speaker}.csv --generator {generator} "
        "--only leakage --out {out}",
        "b.audit('{by_speaker}', '{generator}', labels='{by_speaker}.csv', only='leakage').save('{out}')",
        (6, 60),
        "speakers of 8 s",
    ),
    "identities": Job(
        "report --corpus {voices} --identities {identities} --generator {generator} "
        "--only identities --out {out}",
        "b.audit('{voices}', '{generator}', identities='{identities}', only='identities').save('{out}')",
        (8, 80),
        "identities",
    ),
    "meshes": Job(
        "report --corpus {meshes} --layout mesh --fps 30 --only leakage --out {out}",
        "b.audit('{meshes}', layout='mesh', fps=30, only='leakage').save('{out}')",
        (8, 80),
        "speakers of 8 s",
    ),
    "neutralize": Job(
        "neutralize {corpus} --out {out}",
        "[b.neutral_voice(one.waveform(), 16000) for one in b.read_manifest('{corpus}').recordings]",
        (6, 60),
        "speakers of 8 s",
    ),
    "render": Job(
        "render {report}/audit.json --out {out}",
        "b.render('{report}/audit.json', '{out}')",
        (6, 60),
        "speakers",
    ),
    "compare": Job(
        "compare {report}/audit.json {report}/audit.json",
        "b.compare(*[b.load_result('{report}/audit.json')] * 2)",
        (6, 60),
        "speakers",
    ),
    "swap": Job("swap --corpus {corpus} --out {out}", None, (6, 60), "speakers of 8 s"),
    "generate": Job(
        "generate --corpus {corpus} --generator {generator} --out {out}", None, (6, 60), "speakers of 8 s"
    ),
    "check": Job("check {generate}", "b.check('{generate}')", (6, 60), "tracks"),
    "train": Job(
        "train facegen --corpus {corpus} --size small --epochs 2 --out {out}",
        "b.train('facegen', [b.read_manifest('{corpus}')], '{out}', size='small', epochs=2)",
        (6, 60),
        "speakers of 8 s",
    ),
    "study": Job(
        "study {ratings}/ratings --design {ratings}/design.toml --out {out}",
        "b.analyze_study(['{ratings}/ratings'], design='{ratings}/design.toml').save('{out}')",
        (20, 200),
        "participants",
    ),
    "power": Job("power --speakers {n}", "b.plan(speakers=[{n}])", (12, 120), "speakers"),
    "embeddings-audit": Job(
        "embeddings audit {descriptors} --out {out}",
        "e.audit_embeddings(e.read_descriptors('{descriptors}')).save('{out}')",
        (1000, 10_000),
        "descriptors of 128",
    ),
    "embeddings-debias": Job(
        "embeddings debias {descriptors} --method transport --out {out}",
        "e.debias_embeddings(e.read_descriptors('{descriptors}'), 'transport').result.save('{out}')",
        (1000, 10_000),
        "descriptors of 128",
    ),
    "embeddings-apply": Job(
        "embeddings apply {descriptors} --transform {embeddings-debias} --out {out}/new.npz",
        "e.load_transform('{embeddings-debias}').transform(e.read_descriptors('{descriptors}').values)",
        (1000, 10_000),
        "descriptors of 128",
    ),
    "cache": Job("cache"),
}
LONG = {
    "videos": Job(
        "import videos {videos} --model {videos}/model.task --out {out}", None, (2, 20), "videos of 3 s"
    ),
    "default-report": Job("report --generator fairgendergen --out {out}", cold=True),
    "default-power": Job("power"),
    "hours": Job("report --corpus {long_tracks} --out {out}", None, (8, 80), "hours"),
    "wide-descriptors": Job(
        "embeddings audit {wide_descriptors} --out {out}", None, (10_000, 100_000), "descriptors of 512"
    ),
}
"""These run only when they are named. `hours` needs 8 GB of scratch space, and `videos` needs MediaPipe
and $BIASAUDIT_TEST_DATA."""
JOBS = USUAL | LONG


@dataclass(frozen=True)
class Cost:
    out: str
    failure: str | None
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak of the largest process."""
    silence: float
    """The longest time without a line of output."""


class Benchmark:
    """Runs each job at most once. It imports nothing heavy, as a child starts with its parent's peak."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._inputs: dict[tuple[str, int], str] = {}
        self._costs: dict[tuple[Path, str, int, bool], Cost] = {}

    def cost(self, checkout: Path, name: str, size: int, *, python: bool = False) -> Cost:
        if (checkout, name, size, python) not in self._costs:
            job = JOBS[name]
            text = job.call if python and job.call else job.command
            wanted = {field for _, field, _, _ in Formatter().parse(text) if field} - {
                "n",
                "out",
                "generator",
            }
            fields = {
                field: self._input(field, size)
                if hasattr(benchmark_inputs, field)
                else self.cost(checkout, field, size).out
                for field in wanted
            }
            out = f"out{len(self._costs)}"
            fields |= {"n": str(size), "out": out, "generator": GENERATOR}
            if python:
                arguments = [
                    "-c",
                    "import biasaudit as b, biasaudit.embeddings as e; " + text.format_map(fields),
                ]
            else:
                arguments = ["-m", "biasaudit", *(word.format_map(fields) for word in text.split())]
            self._costs[checkout, name, size, python] = self._run(checkout, arguments, out, cold=job.cold)
        return self._costs[checkout, name, size, python]

    def _input(self, name: str, size: int) -> str:
        if (name, size) not in self._inputs:
            with ProcessPoolExecutor(1) as pool:
                made = pool.submit(getattr(benchmark_inputs, name), self._scratch / f"{name}{size}", size)
                self._inputs[name, size] = str(made.result().relative_to(self._scratch))
        return self._inputs[name, size]

    def _run(self, checkout: Path, arguments: list[str], out: str, *, cold: bool) -> Cost:
        caches = ("BIASAUDIT_CACHE", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR")[: 3 if cold else 1]
        places = {name: str(self._scratch / f"{out}-{name}") for name in caches} | {
            "PYTHONPATH": str(checkout)
        }
        times, last = [time.perf_counter()], ""
        with subprocess.Popen(
            [sys.executable, "-u", *arguments],
            cwd=self._scratch,
            env=os.environ | places,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as child:
            for line in child.stdout or ():
                times.append(time.perf_counter())
                last = line.strip()
            _, status, usage = os.wait4(child.pid, 0)
        times.append(time.perf_counter())
        return Cost(
            out=out,
            failure=last if status else None,
            seconds=times[-1] - times[0],
            cpu_seconds=usage.ru_utime + usage.ru_stime,
            megabytes=usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3),
            silence=max(after - before for before, after in pairwise(times)),
        )


def row(benchmark: Benchmark, name: str, against: Path | None) -> tuple[list[str], list[Cost]]:
    """One job's cells, each with the small input's figure and then the large one's, and its runs here."""
    job = JOBS[name]

    def cell(costs: list[Cost], field: str, form: str = ".1f") -> str:
        return (
            " → ".join("failed" if cost.failure else format(getattr(cost, field), form) for cost in costs)
            or "–"
        )

    commands = [benchmark.cost(HERE, name, size) for size in job.sizes]
    calls = [benchmark.cost(HERE, name, size, python=True) for size in job.sizes if job.call]
    cells = [
        f"`{name}`",
        " → ".join(f"{size:,}" for size in job.sizes) + f" {job.unit}" if job.unit else "–",
        cell(commands, "seconds"),
        cell(commands, "cpu_seconds"),
        cell(commands, "megabytes", ",.0f"),
        cell(commands, "silence", ".0f"),
        cell(calls, "seconds"),
        cell(calls, "megabytes", ",.0f"),
    ]
    if against:
        others = [benchmark.cost(against, name, size) for size in job.sizes]
        cells += [cell(others, "seconds"), cell(others, "cpu_seconds"), cell(others, "megabytes", ",.0f")]
    return cells, commands + calls


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW", help="The rows to run. Default: the usual ones.")
    parser.add_argument(
        "--against", type=Path, metavar="DIR", help="Another checkout, to run the commands in too."
    )
    parser.add_argument("--list", action="store_true", help="Show each row's command.")
    parser.add_argument("--record", action="store_true", help="Put the table into the docs.")
    options = parser.parse_args()
    if options.list:
        print("\n".join(f"{name:<20}biasaudit {job.command}" for name, job in JOBS.items()))
        return
    if unknown := [name for name in options.rows if name not in JOBS]:
        parser.error(f"there is no row {', '.join(unknown)}. Choose from: {', '.join(JOBS)}.")
    against = options.against and options.against.resolve()
    if against and not (against / "biasaudit").is_dir():
        parser.error(f"{against} is no checkout of biasaudit.")

    head = [
        "Row",
        "Input",
        "Command (s)",
        "CPU (s)",
        "Memory (MB)",
        "Silent (s)",
        "Python (s)",
        "Memory (MB)",
    ]
    if against:
        head += ["Other (s)", "CPU (s)", "Memory (MB)"]
    rows, failures = [], []
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(Path(scratch))
        for name in options.rows or USUAL:
            cells, costs = row(benchmark, name, against)
            print(f"| {' | '.join(cells)} |", flush=True)
            rows.append(cells)
            failures += [f"{name} failed: {cost.failure}" for cost in costs if cost.failure]
    if failures:
        sys.exit("\n".join(failures))
    if options.record:
        record("benchmark", table(head, rows))


if __name__ == "__main__":
    main()
