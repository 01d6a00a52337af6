"""`biasaudit swap`."""

from pathlib import Path
from typing import Annotated

import typer

from biasaudit.cli.options import SampleRate, option

app = typer.Typer()


@app.command()
def swap(
    corpus: Annotated[Path, option("MANIFEST|FOLDER", "The voices to change.")],
    out: Annotated[Path, option("DIR", "Where to write.")] = Path("biasaudit-swap"),
    sample_rate: SampleRate = None,
) -> None:
    """Write each utterance in a high and a low voice, for a generator that is run elsewhere."""
    from biasaudit.core.clock import SAMPLE_RATE
    from biasaudit.corpus.swap_folder import write_swap

    swapped = write_swap(corpus, out, rate := sample_rate or SAMPLE_RATE)
    print(f"Wrote {len(swapped.recordings)} WAV files to {out}: {len(swapped.twins)} pairs of voices.")
    for reason, count in swapped.left_out.items():
        print(f"Left out ({reason}): {count}")
    if (stored := max(pair.source.sample_rate for pair in swapped.twins)) > rate:
        print(
            f"The files have {rate} Hz, and the corpus up to {stored} Hz. --sample-rate keeps more of that."
        )
    print(
        "Run your generator on each, and save its motion under the same name in a folder of its own. Then:\n"
        f"  biasaudit report --corpus {corpus} --generator THAT_FOLDER"
    )
