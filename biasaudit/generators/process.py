"""A plug-in in a process of its own, behind the protocol of any generator.

Nothing that it does there can end an audit or set its exit status, and its imports, its `sys.path` and its
current folder are its own. `worker` is the other side.
"""

import subprocess
import sys
import threading
import uuid
import weakref
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

from biasaudit.core.errors import InputError
from biasaudit.generators.messages import receive, send
from biasaudit.generators.protocol import Speech
from biasaudit.motion.outputs import Malformed

START = "import sys; sys.path[:] = sys.argv[1:]; from biasaudit.generators.worker import serve; serve()"
SECONDS_TO_END = 5


class ProcessEnded(InputError):
    """A plug-in's process went away without an answer."""


class PluginProcess:
    """Loads `spec`, and again after a failure that ended the process."""

    def __init__(self, spec: str, name: str, device: str, folder: Path | None = None) -> None:
        self._load = {"spec": spec, "name": name, "device": device}
        self._folder, self._path = folder or Path.cwd(), list(map(str, sys.path))
        self._id = uuid.uuid4().hex
        self.declared: dict[str, Any] = self._start()
        """The fields of its `Function`."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Sent to a worker of `--jobs`, it becomes that worker's own process."""
        return _WorkersProcess, (self._id, *self._load.values(), self._folder)

    def __call__(self, speech: Speech) -> Any:
        return self._animate([speech], batch=False)[0]

    def batch(self, speeches: Sequence[Speech]) -> list[Any]:
        return self._animate(speeches, batch=True)

    def _start(self) -> Any:
        self._process = subprocess.Popen(
            [sys.executable, "-c", START, *self._path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=self._folder,
        )
        self._stop = weakref.finalize(self, _stop, self._process)
        return self._ask(self._load, ())

    def _animate(self, speeches: Sequence[Speech], *, batch: bool) -> list[Any]:
        if not self._stop.alive:
            self._start()
        outputs = self._ask({"speeches": list(map(_sendable, speeches)), "batch": batch}, speeches)
        return [Malformed(problem) if problem else output for output, problem in outputs]

    def _ask(self, message: object, speeches: Sequence[Speech]) -> Any:
        """The answer to a request. Speech features are computed here, when the plug-in reads them."""
        try:
            while "features" in (answer := self._exchange(message)):
                message = speeches[answer["features"]].features
        except BaseException:
            self._process.kill()
            self._stop()
            raise
        if "failure" in answer:
            failure = InputError(answer["failure"])
            failure.add_note(answer["traceback"])
            raise failure
        return answer["result"]

    def _exchange(self, message: object) -> Any:
        assert self._process.stdin and self._process.stdout
        try:
            send(self._process.stdin, message)
            return receive(self._process.stdout)
        except (EOFError, OSError):
            self._stop()
            status = self._process.returncode
            how = f"with status {status}" if status >= 0 else f"by signal {-status}"
            raise ProcessEnded(
                f"its process ended {how} before it answered. "
                "Look for a call of os._exit, a crash in a library, or a lack of memory."
            ) from None


class _WorkersProcess:
    """Stands for a `PluginProcess` in a worker. Each thread loads the plug-in once, and keeps the latest."""

    _kept = threading.local()

    def __init__(self, id_: str, spec: str, name: str, device: str, folder: Path) -> None:
        self._id, self._arguments = id_, (spec, name, device, folder)

    def __call__(self, speech: Speech) -> Any:
        return self._process()(speech)

    def batch(self, speeches: Sequence[Speech]) -> list[Any]:
        return self._process().batch(speeches)

    def _process(self) -> PluginProcess:
        if getattr(self._kept, "id", None) != self._id:
            self._kept.process, self._kept.id = PluginProcess(*self._arguments), self._id
        return self._kept.process


def _sendable(speech: Speech) -> dict[str, Any]:
    """Its public fields. `rng` goes as its seed, which `spawn` draws on, and its state."""
    bits: Any = speech.rng.bit_generator
    public = {each.name: getattr(speech, each.name) for each in fields(speech) if each.name != "_encode"}
    return public | {"rng": (bits.seed_seq.entropy, bits.state)}


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """The end of its input tells the process to end."""
    for pipe in filter(None, (process.stdin, process.stdout)):
        with suppress(OSError):
            pipe.close()
    with suppress(subprocess.TimeoutExpired):
        process.wait(SECONDS_TO_END)
    process.kill()
    process.wait()
