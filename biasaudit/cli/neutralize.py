"""`biasaudit neutralize`."""

from pathlib import Path
from typing import Annotated

import typer

from biasaudit.cli.options import option

app = typer.Typer()


@app.command()
def neutralize(
    path: Annotated[Path, typer.Argument(help="An audio file, a folder of them, or a manifest.")],
    out: Annotated[Path, option("DIR", "Where to write.")] = Path("biasaudit-neutral"),
) -> None:
    """Write speech in the neutral voice, for an engine that runs elsewhere. It makes no one anonymous."""
    from biasaudit.core.errors import listing
    from biasaudit.core.progress import log
    from biasaudit.corpus.neutral_folder import write_neutral

    caveats = write_neutral(path, out)
    for caveat in sorted(filter(None, {*caveats.values()})):
        names = [name for name, own in caveats.items() if own is caveat]
        log.warning("Warning: In %s, %s.", listing(names), caveat)
    print(f"Wrote {len(caveats)} WAV {'file' if len(caveats) == 1 else 'files'} to {out}.")
    print("Give the neutral audio to your engine, and play the original. The two have the same timing.")
