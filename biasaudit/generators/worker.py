"""What runs in a plug-in's process: it loads the plug-in, and animates the speech that `process` sends."""

import os
import sys
import threading
import traceback
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from pydantic_core import to_jsonable_python

from biasaudit.core.errors import InputError
from biasaudit.generators.failures import explain
from biasaudit.generators.imports import resolve
from biasaudit.generators.messages import receive, send
from biasaudit.generators.plugin import call, prepare
from biasaudit.generators.protocol import Speech
from biasaudit.motion.formats.nested import portable
from biasaudit.motion.outputs import SUBJECT


def serve() -> None:
    """Answer requests until biasaudit goes away."""
    del sys.argv[1:]
    worker = _Worker(*_take_pipes())
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        while True:
            send(worker.answers, worker.answer(receive(worker.requests)))


def _take_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Move the pipes out of the plug-in's way: it reads nothing, and prints to standard error."""
    requests, answers, nowhere = os.dup(0), os.dup(1), os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    if hasattr(os, "register_at_fork"):  # A fork that held the pipe open would hide the end of this process.
        for pipe in (requests, answers):
            os.register_at_fork(after_in_child=partial(os.dup2, nowhere, pipe))
    return os.fdopen(requests, "rb"), os.fdopen(answers, "wb")


class _Worker:
    def __init__(self, requests: IO[bytes], answers: IO[bytes]) -> None:
        self.requests, self.answers = requests, answers
        self._function: Any = None
        self._home: Path | None = None
        self._asking = threading.Lock()

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        try:
            return {"result": self._load(**request) if self._function is None else self._animate(**request)}
        except (Exception, SystemExit) as error:
            return {"failure": explain(error, self._home), "traceback": traceback.format_exc()}

    def _load(self, spec: str, name: str, device: str) -> dict[str, Any]:
        self._function, fields = prepare(resolve(spec), name, device)
        self._home, _ = fields["written_at"] or (None, 0)
        return to_jsonable_python(fields)

    def _animate(self, speeches: list[Any], batch: bool) -> list[Any]:
        given = [self._speech(index, each) for index, each in enumerate(speeches)]
        return list(map(_output_and_problem, call(self._function, given, batch=batch)))

    def _speech(self, index: int, sent: dict[str, Any]) -> Speech:
        def features(_: np.ndarray) -> Any:
            with self._asking:
                send(self.answers, {"features": index})
                return receive(self.requests)

        seed, state = sent.pop("rng")
        rng = np.random.default_rng(seed)
        rng.bit_generator.state = state
        return Speech(**sent, rng=rng, _encode=features)


def _output_and_problem(output: object) -> tuple[object, str | None]:
    try:
        return portable(SUBJECT, output), None
    except InputError as problem:
        return None, str(problem)
