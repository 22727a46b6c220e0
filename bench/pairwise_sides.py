"""jitney and its peers, each in a process of its own, since GeomLoss binds to one at import."""

import atexit
import json
import os
import select
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from harness import Failed, cpu_threads

PATIENCE_SECONDS = 600  # FlashSinkhorn compiles and tunes for minutes


@cache
def scratch() -> Path:
    folder = tempfile.mkdtemp(prefix="jitney-bench-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


@dataclass
class Side:
    name: str
    library: str  # "jitney", "pykeops", "torch" or "flash_sinkhorn"
    device: str  # "cuda" or "cpu"
    flags: str = ""  # for KeOps' C++ compiler, beside its own -O3 -fopenmp
    process: subprocess.Popen[str] | None = None

    @property
    def caches(self) -> Path:
        """Lasts for the whole run, so that KeOps builds its bindings once."""
        return scratch() / f"{self.library}-{self.device}{self.flags.replace(' ', '')}"

    @property
    def environment(self) -> dict[str, str]:
        names = ("JITNEY_CACHE_DIR", "KEOPS_CACHE_FOLDER", "CUDA_CACHE_PATH")
        variables = os.environ | {name: str(self.caches / name) for name in names}
        variables |= {"KEOPS_VERBOSE": "0", "PYKEOPS_VERBOSE": "0", "CXXFLAGS": self.flags}
        if self.device == "cpu":
            variables |= {"CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": str(cpu_threads())}
        return variables

    def send(self, *request: object) -> None:
        if not self.process:
            program = Path(__file__).with_name("pairwise_work.py")
            self.process = subprocess.Popen(
                [sys.executable, program, self.library, self.device],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=self.environment,
                text=True,
            )
        print(json.dumps(request), file=self.process.stdin, flush=True)

    def receive(self) -> dict[str, Any]:
        ready, _, _ = select.select([self.process.stdout], [], [], PATIENCE_SECONDS)
        if ready and (line := self.process.stdout.readline()):
            return json.loads(line)
        self.stop()
        return {"error": "its process ended" if ready else "it did not answer"}

    def stop(self) -> None:
        if self.process:
            self.process.kill()
            self.process.communicate()
            self.process = None


def ask(sides: Sequence[Side], *request: object) -> list[Any]:
    """Each side's result. They work at the same time."""
    for side in sides:
        side.send(*request)
    replies = [side.receive() for side in sides]
    for side, reply in zip(sides, replies, strict=True):
        if "error" in reply:
            raise Failed(f"{side.name}: {reply['error']}")
    return [reply["result"] for reply in replies]
