"""The neutral voice for samples that a user holds in memory."""

import numpy as np

from biasaudit.core.errors import InputError
from biasaudit.core.progress import log
from biasaudit.speech.audio import to_waveform
from biasaudit.speech.decoding import as_floats
from biasaudit.speech.neutral.conversion import Converter, convert
from biasaudit.speech.neutral.speaker import Caveat, estimate_speaker


def neutral_voice(waveform: np.ndarray, sample_rate: int) -> np.ndarray:
    """One speaker's audio in the neutral voice. It does not make the speaker anonymous.

    Args:
        waveform: (samples,) or (samples, channels). Channels are averaged, and integers are PCM.
        sample_rate: In Hz.

    Returns:
        Mono float32 with the same number of samples. A warning is logged for audio that is not adult speech.
    """
    mono, rate = _checked(waveform, sample_rate, "The waveform")
    speaker = estimate_speaker([mono], rate)
    if speaker.caveat:
        log.warning("In the waveform, %s.", speaker.caveat)
    return convert(mono, rate, speaker)


class NeutralVoiceStream:
    """One speaker's live audio in the neutral voice, at most 70 ms late.

    Args:
        calibration: Some seconds of the same speaker's speech, through the same microphone.
        sample_rate: In Hz, of the calibration and of the stream.
    """

    def __init__(self, calibration: np.ndarray, sample_rate: int) -> None:
        mono, rate = _checked(calibration, sample_rate, "The calibration")
        speaker = estimate_speaker([mono], rate)
        if speaker.caveat is Caveat.NOT_ADULT:
            log.warning("In the calibration, %s.", speaker.caveat)
        elif speaker.caveat:
            raise InputError("The calibration holds under a second of voiced speech. Give five or more.")
        self._converter = Converter(speaker, rate)

    def push(self, samples: np.ndarray) -> np.ndarray:
        """Take any number of mono samples, and return those that are ready, as float32."""
        samples = np.asarray(samples)
        if samples.ndim != 1 or samples.dtype.kind not in "fi" or not np.isfinite(samples).all():
            raise InputError("The stream takes finite numbers of shape (samples,). Average the channels.")
        return self._converter.push(as_floats(samples))

    def close(self) -> np.ndarray:
        """The last samples. With them, as many have come out as went in."""
        return self._converter.close()


def _checked(samples: np.ndarray, rate: int, name: str) -> tuple[np.ndarray, int]:
    if not isinstance(rate, int | float | np.number) or rate % 1:
        raise InputError(f"The sample rate is {rate!r}. Give a whole number of Hz, such as 16000.")
    return to_waveform(samples, int(rate), name, int(rate)), int(rate)
