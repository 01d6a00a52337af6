"""A plug-in in a process of its own, behind the protocol of any generator.

Nothing that it does there can end an audit or set its exit status, and its imports, its `sys.path` and its
current folder are its own. `worker` is the other side.
"""

import subprocess
import sys
import threading
import uuid
import weakref
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import fields
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

from biasaudit.core.errors import InputError
from biasaudit.generators.function import Call, Function, Result
from biasaudit.generators.messages import receive, send
from biasaudit.generators.protocol import Speech
from biasaudit.motion.outputs import Malformed

START = "import sys; sys.path[:] = sys.argv[1:]; from biasaudit.generators.worker import serve; serve()"
SECONDS_TO_END = 5
SECONDS_OF_A_QUICK_CALL = 0.5


class ProcessEnded(InputError):
    """A plug-in's process went away without an answer."""


class InOwnProcess(Function):
    """A plug-in whose `function` is a `PluginProcess`."""

    def results(self, calls: Iterable[Call]) -> Iterator[Result]:
        yield from self.function.results(calls)


class _Begun(NamedTuple):
    call: Call
    outputs: Future[list[Any]]
    began: float

    @property
    def result(self) -> Result:
        return self.call, self.outputs.result


class PluginProcess:
    """Loads `spec`, and again after a failure that ended the process."""

    def __init__(self, spec: str, name: str, device: str, folder: Path | None = None) -> None:
        self._load = {"spec": spec, "name": name, "device": device}
        self._folder, self._path = folder or Path.cwd(), list(map(str, sys.path))
        self._id = uuid.uuid4().hex
        self._begun: _Begun | None = None
        self.declared: dict[str, Any] = self._start()
        """The fields of its `Function`."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Sent to a worker of `--jobs`, it becomes that worker's own process."""
        return _WorkersProcess, (self._id, *self._load.values(), self._folder)

    def results(self, calls: Iterable[Call]) -> Iterator[Result]:
        """A quick plug-in works on its next call while the caller uses a result.

        A slow one would gain nothing, and be left at work if the caller stopped there.
        """
        held = None
        for call in calls:
            self._finish()
            if held and (held.outputs.exception() or monotonic() - held.began > SECONDS_OF_A_QUICK_CALL):
                yield held.result
                held = None
            done, held = held, self._begin(call)
            if done:
                yield done.result
        self._finish()
        if held:
            yield held.result

    def _start(self) -> Any:
        self._process = subprocess.Popen(
            [sys.executable, "-c", START, *self._path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=self._folder,
        )
        self._stop = weakref.finalize(self, _stop, self._process)
        self._send(self._load)
        return self._answer([])

    def _begin(self, call: Call) -> _Begun:
        self._finish()
        begun = _Begun(call, Future(), monotonic())
        try:
            if not self._stop.alive:
                self._start()
            self._send({"speeches": list(map(_sendable, call.speeches)), "batch": call.batch})
            self._begun = begun
        except Exception as failure:
            begun.outputs.set_exception(failure)
        return begun

    def _finish(self) -> None:
        """Wait for the call that is under way, whoever began it."""
        if self._begun:
            (call, outputs, _), self._begun = self._begun, None
            try:
                answer = self._answer(call.speeches)
                outputs.set_result([Malformed(problem) if problem else output for output, problem in answer])
            except Exception as failure:
                outputs.set_exception(failure)

    def _answer(self, speeches: list[Speech]) -> Any:
        """The answer to the last request. Speech features are computed here, when the plug-in reads them."""
        try:
            while "features" in (answer := self._receive()):
                self._send(speeches[answer["features"]].features)
        except BaseException:
            self._kill()
            raise
        if "failure" in answer:
            failure = InputError(answer["failure"])
            failure.add_note(answer["traceback"])
            raise failure
        return answer["result"]

    def _send(self, message: object) -> None:
        assert self._process.stdin
        with self._talking():
            send(self._process.stdin, message)

    def _receive(self) -> Any:
        assert self._process.stdout
        with self._talking():
            return receive(self._process.stdout)

    @contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, OSError):
            self._stop()
            status = self._process.returncode
            how = f"with status {status}" if status >= 0 else f"by signal {-status}"
            raise ProcessEnded(
                f"its process ended {how} before it answered. "
                "Look for a call of os._exit, a crash in a library, or a lack of memory."
            ) from None
        except BaseException:  # Half a message may be left in the pipe.
            self._kill()
            raise

    def _kill(self) -> None:
        self._process.kill()
        self._stop()


class _WorkersProcess:
    """Stands for a `PluginProcess` in a worker. Each thread loads the plug-in once, and keeps the latest."""

    _kept = threading.local()

    def __init__(self, id_: str, spec: str, name: str, device: str, folder: Path) -> None:
        self._id, self._arguments = id_, (spec, name, device, folder)

    def results(self, calls: Iterable[Call]) -> Iterator[Result]:
        return self._process().results(calls)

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
