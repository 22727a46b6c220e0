"""The interpreter exits while another thread is at work. test_gpu_faults.py has the GPU."""

import os

import pytest

from support.children import run_probe
from support.probe import HANG, is_running, wait_until
from support.vendors import NO_GPUS


def test_during_a_cpu_kernel():
    child = run_probe(
        """
        endless = jt.kernel('''
        __global__ void endless(long* count) {
            for (;;) { atomicAdd((unsigned long long*)count, 1); __syncthreads(); }
        }''')
        count = array.array("q", [0])
        threading.Thread(target=endless[3, 4], args=[count], daemon=True).start()
        wait_until(lambda: count[0])

        class Lingers:  # so that the kernel asks whether to stop while Python is half gone
            def __del__(self, sleep=time.sleep, write=os.write):
                sleep(0.15)
                write(1, b"lingered")

        sys.lingers = Lingers()
        """,
        JITNEY_CPU_THREADS=2,
    )
    assert (child.stdout, child.stderr) == ("lingered", "")


def test_during_a_host_compile(fresh):
    child = run_probe(
        """
        threading.Thread(target=answer, daemon=True).start()
        wait_until(Path(os.environ["HERE"], "pid").exists)
        if not os.fork():  # a child has no compile to wait for
            sys.exit()
        assert os.wait()[1] == 0
        """,
        **fresh,
        BEFORE_COMPILER=HANG,
        PYTHONWARNINGS="ignore",
    )
    assert child.stderr == ""
    assert not os.listdir(fresh["TMPDIR"])
    wait_until(lambda: not is_running(int((fresh["HERE"] / "pid").read_text())))


def test_inside_nvrtc(needs_nvrtc):
    """Its static objects are destroyed at exit, so it has to have returned by then."""
    child = run_probe(
        """
        import ctypes

        # A pause after those destructors, in which a compile that is still running would crash.
        libc = ctypes.CDLL(None)
        libc["__cxa_atexit"](libc.usleep, ctypes.c_void_p(300_000), None)
        slow = jt.kernel(SLOW_FOR_NVRTC, "k0")
        threading.Thread(target=slow.compile, args=["sm_90"], daemon=True).start()
        wait_until(has_begun_nvrtc)
        start = time.process_time()
        wait_until(lambda: time.process_time() > start + 0.1)
        """,
        JITNEY_CACHE_MAX_MB=0,
    )
    assert child.stderr == ""


def test_just_after_a_backward_pass_on_a_device():
    """A made-up device has a thread as a GPU does. On one core, it ends a pass late."""
    torch = pytest.importorskip("torch")
    if not hasattr(torch._C, "_acc"):
        pytest.skip("this PyTorch has no devices that are written in Python")
    child = run_probe(
        """
        import torch
        import jitney.pairwise._autograd

        torch.utils.backend_registration._setup_privateuseone_for_python_backend("made_up")
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

        def tensor():
            return torch._C._acc.create_empty_tensor((2,), torch.float32)

        class Step(torch.autograd.Function):
            @staticmethod
            def forward(ctx, x):
                return tensor()

            @staticmethod
            def backward(ctx, gradient):
                print(Path("/proc/thread-self/comm").read_text(), end="")
                return tensor()

        x = tensor().requires_grad_()
        gradients = torch.autograd.grad(Step.apply(x), [x], tensor())
        """,
        **NO_GPUS,
    )
    assert (child.stdout, child.stderr) == ("pt_autograd_0\n", "")
