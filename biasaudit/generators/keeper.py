"""A small process that owns a command's temporary folder and is the parent of its programs.

When its standard input ends, it stops the programs and deletes the folder. The system closes that input
however biasaudit ends, so even `kill -9` leaves no process and no audio behind. It is run as a script, and
`programs` is the other side. Each message is a line of JSON.
"""

import ctypes
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import psutil

SECONDS_TO_END = 2
"""Between the request to end, which a container needs, and the kill."""
PR_SET_CHILD_SUBREAPER = 36


def keep() -> None:
    """Answer with the folder, and then each request with its program's exit status, or why it has none."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    if sys.platform == "linux":  # Orphans become its children, so a daemon cannot slip away.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    folder, waiting = tempfile.mkdtemp(prefix="biasaudit-"), None
    try:
        _answer(folder)
        while request := sys.stdin.readline().strip():
            try:
                program = _start(**json.loads(request))
            except (OSError, ValueError) as error:  # The second is for a NUL in an argument.
                _answer(getattr(error, "strerror", None) or str(error))
            else:
                (waiting := threading.Thread(target=_await, args=[program], daemon=True)).start()
    finally:
        if waiting and waiting.is_alive():
            _stop_all(program)
        shutil.rmtree(folder, ignore_errors=True)


def _start(arguments: list[str], cwd: str, out: str, err: str) -> "subprocess.Popen[bytes]":
    with Path(out).open("wb") as stdout, Path(err).open("wb") as stderr:
        return subprocess.Popen(
            arguments, cwd=cwd, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr, start_new_session=True
        )


def _await(program: "subprocess.Popen[bytes]") -> None:
    status = program.wait()
    _stop_all(program)
    _answer(status)


def _stop_all(program: "subprocess.Popen[bytes]") -> None:
    """End all that the program started: its descendants, and the orphans that are still in its group."""
    for stop in (psutil.Process.terminate, psutil.Process.kill):
        if not (family := psutil.Process().children(recursive=True)):
            break
        for member in family:
            with suppress(psutil.Error):
                stop(member)
        psutil.wait_procs(family, SECONDS_TO_END)
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(program.pid, signal.SIGKILL)


def _answer(message: object) -> None:
    with suppress(OSError):
        os.write(1, json.dumps(message).encode() + b"\n")


if __name__ == "__main__":
    # joblib stops a worker by killing all its descendants. As an orphan, the keeper lives to clean up.
    if sys.platform != "win32" and os.fork():
        os._exit(0)
    with suppress(KeyboardInterrupt):
        keep()
