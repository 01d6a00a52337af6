"""The command line. Commands parse, call the API and print; they import the API only when they run."""

import codecs
import io
import logging
import signal
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path
from typing import Annotated

import typer

from biasaudit.cli import cache, corpus, embeddings, generate, neutralize, power, report, study, swap, train
from biasaudit.core.errors import InputError
from biasaudit.core.files import needing_space
from biasaudit.core.garbage import collect_rarely
from biasaudit.core.progress import log, watched
from biasaudit.core.version import __version__
from biasaudit.generators.failures import explain

SPELLED_OUT = str.maketrans(
    {"−": "-", "–": "-", "≤": "<=", "≥": ">=", "→": "->", "±": "+/-", "×": "x", "²": "^2", "“": '"', "”": '"'}
    | {"α": "alpha", "χ": "chi", "Δ": "delta", "ε": "epsilon", "η": "eta", "λ": "lambda", "ρ": "rho"}
)

app = typer.Typer(
    no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False
)
for module in (report, power, swap, neutralize, train, generate, study, embeddings, corpus, cache):
    app.add_typer(module.app)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"biasaudit {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Find out whether a speaker's gender can be read from the face that a generator animates."""


def main(arguments: list[str] | None = None) -> None:
    """Run a command and exit: with 0 when done, 1 when a gate or check failed, 2 on bad input."""
    if arguments is None and any(word.startswith("--classifier") for word in sys.argv):
        sys.exit(_run_watched(sys.argv[1:]))
    sys.exit(_run(arguments))


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    """Stands in for characters that a stream's encoding lacks, as cp1252 lacks the minus sign."""
    assert isinstance(error, UnicodeEncodeError)
    text = error.object[error.start : error.end].translate(SPELLED_OUT)
    return text.encode("ascii", "backslashreplace").decode(), error.end


def _run(arguments: list[str] | None) -> int:
    if arguments is None:
        collect_rarely()
    codecs.register_error("biasaudit", _spell_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="biasaudit")
    handler = logging.StreamHandler(sys.stderr)
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        with watched(), needing_space("to standard output, the cache or the temporary folder"):
            app(args=arguments, prog_name="biasaudit")
    except SystemExit as stop:
        *_, (frame, _) = traceback.walk_tb(stop.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] in ("biasaudit", "typer", "click"):
            return int(stop.code or 0)
        print(f"Error: the audit ended early, since {explain(stop, None)}", file=sys.stderr)
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
    finally:
        log.removeHandler(handler)
    return 2


def _run_watched(arguments: list[str]) -> int:
    """Run in a child process, and take the status from a file that it writes last.

    Unlike a generator, a user's classifier runs inside the audit, where it could exit with any status.
    """
    with tempfile.TemporaryDirectory() as folder:
        status = Path(folder, "status")
        script = (
            f"import sys; sys.path[:] = {sys.path!r}; import biasaudit.cli as cli; "
            f"cli.Path({str(status)!r}).write_text(str(cli._run(sys.argv[1:])))"
        )
        with subprocess.Popen([sys.executable, "-c", script, *arguments]) as child:
            for number in (signal.SIGINT, signal.SIGTERM):  # The child has programs of its own to stop.
                signal.signal(number, lambda *_: child.terminate())
        if status.exists():
            return int(status.read_text())
    print("Error: the audit ended early. Look for an exit or a crash in the classifier.", file=sys.stderr)
    return 2
