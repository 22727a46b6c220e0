"""Launches one classic kernel and compares what it wrote with the reference."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

import jitney as jt

HERE = Path(__file__).parent


class WrongResult(AssertionError):
    pass


@dataclass
class Output:
    """An array that the kernel writes. By default it starts with a value that no result has."""

    expected: np.ndarray
    dtype: str
    atol: float = 0
    rtol: float = 0
    start: float | None = None

    def blank(self):
        unlikely = np.nan if np.dtype(self.dtype).kind == "f" else 2**30
        start = unlikely if self.start is None else self.start
        return np.full(np.shape(self.expected) or 1, start, self.dtype)

    def compare(self, result):
        try:
            np.testing.assert_allclose(result, self.expected, self.rtol, self.atol, equal_nan=False)
        except AssertionError as difference:
            raise WrongResult(difference) from None


@dataclass
class Launch:
    grid: int | tuple
    block: int | tuple
    arguments: list
    shared_bytes: int = 0
    constants: dict = field(default_factory=dict)


def source_of(name):
    return (HERE / f"{name}.cu").read_text()


def run_and_compare(name, launch, device, source=None):
    def place(argument):
        host = argument.blank() if isinstance(argument, Output) else argument
        return jt.asarray(host, device) if isinstance(host, np.ndarray) else host

    module = jt.module(source or source_of(name))
    for variable, value in launch.constants.items():
        module.variable(variable, device).copy_from(value)
    placed = [place(argument) for argument in launch.arguments]
    module[name][launch.grid, launch.block, None, launch.shared_bytes](*placed)
    for argument, array in zip(launch.arguments, placed, strict=True):
        if isinstance(argument, Output):
            argument.compare(array.numpy())
