"""Keeps a program that ends just after a backward pass on a GPU from aborting.

PyTorch's thread for the device wakes the caller first and lets go of the gradients afterwards,
which takes the GIL. If Python has begun to finalise by then, it ends that thread inside a C++
destructor, and the process with it. PyTorch has no way to wait for the thread.
"""

import atexit
import functools
import glob
import time
from pathlib import Path

_NAME = b"(pt_autograd_"
_PAUSE = 0.005  # seconds, without the GIL
_QUIET_PAUSES = 5  # a thread that waits for the GIL looks asleep until it is scheduled
_MOST_PAUSES = 200  # a daemon thread's backward passes may never end


def _read(path: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError:  # the thread has ended
        return b""


def _wait_for_autograd() -> None:
    """It pauses even if it finds no thread, since a PyTorch need not name them."""
    threads = [path for path in glob.glob("/proc/self/task/*/stat") if _NAME in _read(path)]
    quiet = 0
    for _ in range(_MOST_PAUSES):
        time.sleep(_PAUSE)
        states = {_read(path).rpartition(b") ")[2][:1] for path in threads}
        quiet = 0 if states & {b"R", b"D"} else quiet + 1
        if quiet == _QUIET_PAUSES:
            return


@functools.cache
def wait_for_autograd_at_exit() -> None:
    atexit.register(_wait_for_autograd)
