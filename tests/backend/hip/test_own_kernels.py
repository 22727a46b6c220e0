"""jitney's own kernels compile with the real hipRTC, and suit the launches that it makes."""

import pytest

from support.code_objects import LANES, check_cache
from support.own_kernels import check_built_in_kernels, check_pairwise_kernels, launched_symbols
from support.sampling import EXHAUSTIVE


def targets(*sample):
    """A sample has both widths of wavefront."""
    rest = pytest.mark.skipif(
        not EXHAUSTIVE, reason="another gfx9 target is checked; set JITNEY_TEST_ALL=1"
    )
    cases = [name if name in sample else pytest.param(name, marks=rest) for name in LANES]
    return pytest.mark.parametrize("target", cases)


@pytest.fixture
def launched(build_dir, tmp_path, target):
    def run(*cases):
        symbols = launched_symbols(build_dir, target, cases, JITNEY_CACHE_DIR=tmp_path)
        kernels = check_cache(build_dir, tmp_path, target)
        assert set(symbols) <= {kernel[".name"] for kernel in kernels}
        return symbols

    return run


@targets("gfx906", "gfx1100")
def test_every_built_in_kernel(launched):
    check_built_in_kernels(launched)


@targets("gfx942", "gfx1100")
def test_each_kind_of_pairwise_kernel(launched):
    check_pairwise_kernels(launched)
