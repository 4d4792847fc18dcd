"""Choosing a device, and making small models run quickly on it."""

import ctypes
import platform
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import torch
from torch import Tensor

from partwhole.errors import InputError

# PyTorch has no public way to ask for oneDNN's float32 product. We call its private one only in
# the releases that the tests run on. Any other release gets the ordinary product.
TESTED_TORCH = ("2.13",)
USES_ONEDNN = (
    torch.__version__.rsplit(".", 1)[0] in TESTED_TORCH
    and torch.backends.mkldnn.is_available()
    and torch.backends.cpu.get_cpu_capability() == "AVX512"
)
ONEDNN_FROM = 1_500_000  # multiplications in one product, below which it starts too slowly
_onednn: Any = torch.ops.mkldnn._linear_pointwise.default if USES_ONEDNN else None

# The numbers of two settings in glibc's malloc.h, and their values in bytes.
M_TRIM_THRESHOLD = -1
M_MMAP_THRESHOLD = -3
KEPT_BYTES = 2**29
LARGEST_KEPT_BUFFER = 2**25

Item = TypeVar("Item")


def find_device(name: str) -> torch.device:
    """The device of this name, once it has shown that it can compute."""
    try:
        torch.ones(1, device=name).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).split("\n")[0].split(". ")[0]
        raise InputError(f"the device {name!r} is not available: {reason}") from error
    return torch.device(name)


def has_bfloat16(device: torch.device) -> bool:
    """Whether bfloat16 products run in hardware. Emulated, they are slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # The first test also sees ATEN_CPU_CAPABILITY, with which a user can turn AVX-512 off.
    avx512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return device.type == "cpu" and avx512 and torch.cpu.get_capabilities()["avx512_bf16"]


def _suits_onednn(a: Tensor, b: Tensor) -> bool:
    """On AMD processors oneDNN is twice as fast as PyTorch's default, but slower to start."""
    large = a.shape[1] * b.shape[1] * b.shape[2] > ONEDNN_FROM
    # With gaps in b's memory, oneDNN falls back on code that is hundreds of times slower.
    dense = b.is_contiguous() or b.mT.is_contiguous()
    return USES_ONEDNN and large and dense and a.is_cpu and a.dtype == torch.float32


def product(a: Tensor, b: Tensor, bias: Tensor | None = None) -> Tensor:
    """a @ b + bias for each model of a stack, with bias [model, column]. Not for autograd."""
    if not _suits_onednn(a, b):
        return torch.bmm(a, b) if bias is None else torch.baddbmm(bias[:, None], a, b)
    if len(a) == 1:
        return _onednn(a, b[0].mT, None if bias is None else bias[0], "none", [], "")
    biases = [None] * len(a) if bias is None else bias
    return torch.stack([_onednn(*arguments, "none", [], "") for arguments in zip(a, b.mT, biases)])


def add_product_(total: Tensor, a: Tensor, b: Tensor) -> None:
    """total += a @ b for each model of a stack. Not for autograd."""
    if not _suits_onednn(a, b):
        total.baddbmm_(a, b)
    elif len(a) == 1:
        total.add_(_onednn(a, b[0].mT, None, "none", [], ""))
    else:
        for part, left, right in zip(total, a, b.mT):
            part.add_(_onednn(left, right, None, "none", [], ""))


def keep_freed_memory() -> None:
    """Stop glibc returning each step's buffers to the system, only to ask for them again.

    That costs a fifth of a small model's training time. The setting lasts for the whole process.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_TRIM_THRESHOLD, KEPT_BYTES)
        libc.mallopt(M_MMAP_THRESHOLD, LARGEST_KEPT_BUFFER)


def one_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The same items, each made in a second thread while the one before is in use."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item


def replayed(step: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """On CUDA, record `step` once for each shape of its inputs and replay it as one graph.

    A small model's kernels take less time to run than Python takes to launch them.
    """
    seen: set[tuple] = set()
    graphs: dict[tuple, tuple[torch.cuda.CUDAGraph, list[Tensor], Tensor]] = {}

    def run(*inputs: Tensor) -> Tensor:
        shapes = tuple(tensor.shape for tensor in inputs)
        if not inputs[0].is_cuda or shapes not in seen:  # the first call warms up
            seen.add(shapes)
            return step(*inputs)
        with torch.cuda.device(inputs[0].device):
            if shapes not in graphs:
                graph = torch.cuda.CUDAGraph()
                slots = [tensor.clone() for tensor in inputs]  # a replay reads these very tensors
                pool = next((other.pool() for other, _, _ in graphs.values()), None)
                with torch.cuda.graph(graph, pool, capture_error_mode="thread_local"):
                    graphs[shapes] = graph, slots, step(*slots)
            graph, slots, output = graphs[shapes]
            for slot, tensor in zip(slots, inputs):
                slot.copy_(tensor)
            graph.replay()
            return output.clone()

    return run
