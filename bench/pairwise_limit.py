"""The least time that a Hopper GPU needs for one pair, from its busiest unit alone."""

import ctypes
import functools

import pairwise_cases as cases
from pairwise_cases import Case

# Operations of one multiprocessor in one clock cycle.
FLOAT32_RATE, EXPONENTIAL_RATE, FLOAT16_RATE = 128, 16, 2048
CLOCK_KHZ, MULTIPROCESSORS, MAJOR_VERSION = 13, 16, 75  # the driver's attributes


@functools.cache
def cycles_a_second() -> float:
    """Of all its multiprocessors together. 0 for another GPU, whose rates differ."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return 0

    def attribute(which: int) -> int:
        value = ctypes.c_int()
        driver.cuDeviceGetAttribute(ctypes.byref(value), which, 0)
        return value.value

    is_hopper = driver.cuInit(0) == 0 and attribute(MAJOR_VERSION) == 9
    return 1e3 * attribute(CLOCK_KHZ) * attribute(MULTIPROCESSORS) if is_hopper else 0


def least_seconds(case: Case) -> float:
    """0 where it is not known. A distance is made by differences, at two operations a component, or
    on the matrix unit: three products for float32, and one for 11 bits or to rule the pair out."""
    if case not in (*cases.MAIN, *cases.SINKHORN, cases.IN_TF32) or not cycles_a_second():
        return 0
    is_search = case.name == "10 nearest"
    products = 1 if is_search or case.precision == "tf32" else 3
    by_differences = (2 * case.dim + (1 if is_search else 2)) / FLOAT32_RATE
    distance = by_differences if case.dim < 32 else products * case.dim / FLOAT16_RATE
    return max(distance, 0 if is_search else 1 / EXPONENTIAL_RATE) / cycles_a_second()
