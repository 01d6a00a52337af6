"""How long a slow generator will take, said as soon as its first runs allow."""

from collections.abc import Iterable, Iterator, Sequence
from time import monotonic

from biasaudit.core.clock import FPS
from biasaudit.core.progress import duration, log
from biasaudit.corpus.recording import Recording
from biasaudit.generators.motion import Motion

RUNS_TIMED, SECONDS_TIMED = 3, 2
SECONDS_WORTH_SAYING = 60


def with_forecast(
    made: Iterable[tuple[int, Motion]], recordings: Sequence[Recording], name: str
) -> Iterator[tuple[int, Motion]]:
    """Pass on each place and motion. The first run is not timed, since it may load a model.

    Batches and runs side by side end in bursts. The pace is right only at the first motion of a burst.
    """
    started, last, said = 0.0, 0.0, False
    timed, left = 0, sum(each.frames for each in recordings)
    for number, (place, motion) in enumerate(made):
        now, frames = monotonic(), recordings[place].frames
        left -= frames
        started, timed = (started, timed + frames) if number else (now, 0)
        taken = now - started
        opens_burst = 2 * number * (now - last) > taken  # It came after more than half of the mean wait.
        if not said and opens_burst and number >= RUNS_TIMED and taken >= SECONDS_TIMED:
            seconds = taken * left / timed
            if said := seconds >= SECONDS_WORTH_SAYING:
                log.info(
                    "At the pace of its first runs, %s needs about %s more, for %s of audio. To shorten "
                    "that, stop it and add --max-minutes or, for a generator of your own, --jobs.",
                    *(name, duration(seconds), duration(left / FPS)),
                )
        last = now
        yield place, motion
