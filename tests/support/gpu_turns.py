"""Under xdist, a test that is marked `fills_gpu` runs while no other does.

It goes last, and waits for a moment when all other workers are idle. To stop them instead would
cost each the time of the longest test that is running.
"""

import fcntl
import os
import tempfile

import pytest

import jitney as jt

LOCK = "JITNEY_TEST_GPU_LOCK"


def pytest_configure(config):
    config.addinivalue_line("markers", "fills_gpu: leaves no GPU memory for other tests")
    if not hasattr(config, "workerinput"):
        descriptor, path = tempfile.mkstemp(prefix="jitney-tests-lock-")
        os.close(descriptor)
        os.environ[LOCK] = path
        config.add_cleanup(lambda: os.unlink(path))


def fills_gpu(item):
    return item.get_closest_marker("fills_gpu") is not None


def pytest_collection_modifyitems(items):
    items.sort(key=fills_gpu)


@pytest.hookimpl(wrapper=True, tryfirst=True)  # so that the wait counts towards no time limit
def pytest_runtest_protocol(item):
    alone = fills_gpu(item) and jt.devices() != ["cpu"]
    with open(os.environ[LOCK], "r+") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        try:
            return (yield)
        finally:
            fcntl.flock(lock, fcntl.LOCK_UN)  # a forked child may keep the file open
