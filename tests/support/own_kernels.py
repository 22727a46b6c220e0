"""Calls that reach each of jitney's own kernels, on either vendor's stand-in.

It runs no kernels, so the values mean nothing. It does refuse a launch whose code is for another
target or wavefront, or that asks for more threads or shared memory than the code or card allows.
"""

import ctypes as c
import json
from pathlib import Path

import numpy as np
import pytest

import jitney as jt

from support import random_formulas
from support.children import run_python
from support.genred import ALIASES, GAUSSIAN, M, N, sparse
from support.kernels import kernel_names
from support.sampling import EXHAUSTIVE
from support.standin import Controls, Kernel
from support.standin_gpu import LIBRARIES, MACHINES, variables_for

TESTS = Path(__file__).parents[1]
FOR_THE_CPU_ALONE = {"wide.cuh"}
FLOATS = ["float32", "float64", "float16"]
NUMBERS = [
    *FLOATS,
    "int64",
    "int32",
    "int16",
    "int8",
    "uint64",
    "uint32",
    "uint16",
    "uint8",
    "bool",
]
REDUCTIONS = ["sum", "prod", "mean", "var", "std", "min", "max", "argmin", "argmax", "cumsum"]
PAIRWISE = [
    dict(formula=GAUSSIAN, batch=(2,)),
    dict(formula=GAUSSIAN, dtype="float64", sum_scheme="kahan_scheme", ranges=sparse()[0]),
    dict(formula=f"Grad({GAUSSIAN}, x, x)", dtype="float16", sum_scheme="direct_sum"),
    dict(formula=GAUSSIAN, length=200, dtype_acc="float64"),
    dict(formula="SqDist(x, y)", reduction_op="Min_ArgMin", length=64),
    dict(formula="x | y", reduction_op="Max", use_fast_math=False),
    dict(formula="SqDist(x, y)", reduction_op="KMin_ArgKMin", opt_arg=10, length=128),
    dict(formula="SqDist(x, y)", reduction_op="ArgKMin", opt_arg=300),
    dict(formula="-g * SqDist(x, y)", reduction_op="LogSumExp", precision="tf32", length=64),
    dict(formula="-g * Norm2(x - y)", reduction_op="SumSoftMaxWeight", formula2="b"),
]
if EXHAUSTIVE:
    PAIRWISE += [
        kind | {"dtype": dtype}
        for kind in PAIRWISE
        if not kind.keys() & {"dtype", "precision"}
        for dtype in FLOATS[1:]
    ]


def kind_of(target):
    return "hip" if target.startswith("gfx") else "cuda"


class Card(Controls):
    """Stands in for the two kernels whose results the host reads."""

    def __init__(self, build_dir, target):
        self.kind = kind_of(target)
        number = int(target[3:], 16 if self.kind == "hip" else 10)
        super().__init__(Path(build_dir) / LIBRARIES[self.kind], (number,), MACHINES[self.kind][1])
        self.symbols, self.highest_key = [], 1
        self._callback = Kernel(self._run)
        self.on_kernel(self._callback)

    def _run(self, pointer):
        launch = pointer[0]
        symbol = launch.symbol.decode()
        self.symbols.append(symbol)

        def address(index):
            return c.c_void_p.from_buffer(launch.arguments[index]).value

        if "survey_keys" in symbol:
            survey = [0, self.highest_key, 1] * 2 + [0]
            surveys = (c.c_ulong * (len(survey) * launch.grid[0])).from_address(address(1))
            surveys[:] = survey * launch.grid[0]
        elif "sum_counts" in symbol:
            c.c_long.from_address(address(1)).value = 2


def upload(array):
    return jt.asarray(array, jt.devices()[0])


def zeros(shape, dtype="float32"):
    return upload(np.zeros(shape, dtype))


def grouping(card):
    for dtype in NUMBERS if EXHAUSTIVE else ["float64"]:
        for card.highest_key in [2**9, 2**40] if EXHAUSTIVE else [2**40]:
            _, groups = jt.group_by(zeros(5000, dtype), zeros((5000, 3)))
    groups.ungroup()
    jt.group_by(zeros(5000, dtype), zeros(5000), num_groups=9)


def reductions(card):
    def pieces(dtype, *row):
        offsets = upload(np.array([0, 10, 90000]))
        return jt.Ragged.from_offsets(zeros((90000, *row), dtype), offsets)

    sample = [("float32", "sum"), ("float64", "var"), ("float16", "argmin"), ("int32", "cumsum")]
    every = [(dtype, name) for dtype in NUMBERS for name in REDUCTIONS]
    for index, (dtype, name) in enumerate(every if EXHAUSTIVE else sample):
        getattr(pieces(dtype, *[3] * (index % 2)), name)(skipna=index % 3 == 1)
    listed = jt.Ragged([zeros(5), zeros(7)])
    listed.count()
    listed.cumsum()


def copies(card):
    class Columns:
        table = zeros((50, 4))
        __cuda_array_interface__ = table.__cuda_array_interface__ | {
            "shape": (4, 50),
            "strides": (4, 16),
        }

    zeros((4, 50)).copy_from(Columns())


def pairwise(card):
    for kind in PAIRWISE:
        reduce_pairs(**kind)


def reduce_pairs(formula, dtype="float32", length=2, batch=(), ranges=None, **options):
    """With so few rows the columns are shared out, so the merge runs too."""
    columns = N if ranges else 20000
    aliases = [alias.replace("(2)", f"({length})") for alias in ALIASES]
    shapes = [(M, length), (columns, length), (columns, length), (1,)]
    arrays = [zeros((*batch, *shape), dtype) for shape in shapes]
    jt.Genred(formula, aliases, axis=1, **options)(*arrays, ranges=ranges)


def operations(card):
    """Approximate and exact float32, and float64, each have maths functions of their own."""
    shapes = [(M, 3), (N, 3), (M, 1), (N, 2), (1,), (6,)]
    for dtype, fast in [("float32", True), ("float32", False), ("float64", False)]:
        formula = random_formulas.sum_of_every_template()
        reduction = jt.Genred(formula, random_formulas.ALIASES, axis=1, use_fast_math=fast)
        reduction(*(zeros(shape, dtype) for shape in shapes))


def run(build_dir, target, cases):
    """Prints the symbols that were launched."""
    card = Card(build_dir, target)
    for case in cases:
        globals()[case](card)
    card.complete_all()
    assert not card.record.refusals, card.record.last_refused
    print(json.dumps(card.symbols))


def launched_symbols(build_dir, target, cases, **variables):
    if jt.devices() != ["cpu"]:
        pytest.skip("this machine's own GPU would show too")
    child = run_python(
        f"from support.own_kernels import run\nrun({str(build_dir)!r}, {target!r}, {cases})",
        cwd=TESTS,
        timeout=1200,
        **variables_for(build_dir, [kind_of(target)]),
        **variables,
    )
    return json.loads(child.stdout)


def check_built_in_kernels(launched):
    """`launched(*cases)` gives the symbols."""
    symbols = launched("grouping", "reductions", "copies")
    for file in (TESTS.parent / "device/kernels").iterdir():
        text = file.read_text()
        names = kernel_names(text)
        assert len(names) == text.count("__global__"), file
        for name in [] if file.name in FOR_THE_CPU_ALONE else names:
            assert any(symbol.startswith(f"_Z{len(name)}{name}") for symbol in symbols), name


def check_pairwise_kernels(launched):
    symbols = launched("pairwise", "operations")
    assert sum("reduce_pairs" in symbol for symbol in symbols) == len(PAIRWISE) + 3
    assert any("merge_shares" in symbol for symbol in symbols)
