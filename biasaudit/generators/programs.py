"""Running other programs in a temporary folder, so that neither they nor the folder outlive biasaudit."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from biasaudit.core.errors import InputError

KEEPER = Path(__file__).with_name("keeper.py")
TAIL_BYTES, TAIL_LINES, LINE_WIDTH = 16_384, 15, 300
COLORS_AND_CONTROLS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]")


class Runner:
    """Runs one program at a time, with no shell and no input, through the process in keeper.py."""

    def __init__(self, keeper: "subprocess.Popen[bytes]", listener: Executor) -> None:
        self._keeper, self._listener = keeper, listener
        self.folder = Path(self._receive())
        """For the programs' files. It is deleted with the runner."""
        self._out, self._err = self.folder / "stdout", self.folder / "stderr"

    def start(self, arguments: Sequence[str], cwd: Path) -> None:
        assert self._keeper.stdin
        request = {"arguments": arguments, "cwd": str(cwd), "out": str(self._out), "err": str(self._err)}
        self._keeper.stdin.write(json.dumps(request).encode() + b"\n")
        self._keeper.stdin.flush()
        self._ending = self._listener.submit(self._receive)

    def status(self, seconds: float) -> int | None:
        """The program's exit status, or None if it still runs after this wait.

        Raises `OSError` if it could not be started.
        """
        try:
            ending: int | str = self._ending.result(seconds)
        except TimeoutError:
            return None
        if isinstance(ending, str):
            raise OSError(None, ending)
        return ending

    def last_words(self) -> str:
        """The end of the program's standard error or, if it wrote none, of its standard output."""
        for name, path in {"standard error": self._err, "standard output": self._out}.items():
            with path.open("rb") as stream:
                stream.seek(max(0, stream.seek(0, os.SEEK_END) - TAIL_BYTES))
                text = stream.read(TAIL_BYTES).decode(errors="replace")
            if lines := [COLORS_AND_CONTROLS.sub("", line) for line in text.strip().splitlines()]:
                shown = (f"  {line[-LINE_WIDTH:]}" for line in lines[-TAIL_LINES:])
                return "\n".join([f"The end of its {name}:", *shown])
        return "It printed nothing."

    def _receive(self) -> Any:
        assert self._keeper.stdout
        if not (line := self._keeper.stdout.readline()):
            raise InputError(
                "The process that runs commands has ended. Check that the temporary folder can be "
                "written to and that there is enough memory."
            )
        return json.loads(line)


@contextmanager
def runner() -> Iterator[Runner]:
    """However the block ends, every process that it started is stopped and its folder is deleted."""
    # In a session of its own, the keeper survives a signal to all of biasaudit's process group.
    keeper = subprocess.Popen(
        [sys.executable, "-P", KEEPER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True
    )
    with ThreadPoolExecutor(1) as listener:
        try:
            yield Runner(keeper, listener)
        finally:
            keeper.communicate(b"\n")
