"""Products with a sparse matrix, written as sums of another matrix's rows."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

RADIX_SORTED = 2**16  # NumPy sorts 16-bit numbers ten times as fast as PyTorch does


def by_run(matrix: Tensor, rows: Tensor, starts: Tensor, factors: Tensor | None = None) -> Tensor:
    """Sums of factors * matrix[rows]: one from each of `starts` up to the next."""
    return F.embedding_bag(rows, matrix, starts, mode="sum", per_sample_weights=factors)


def by_group(
    matrix: Tensor, rows: Tensor, groups: Tensor, count: int, factors: Tensor | None = None
) -> Tensor:
    """Sums of factors * matrix[rows]: one for each of `count` groups, which come in any order."""
    if groups.is_cpu and count <= RADIX_SORTED:
        order = torch.from_numpy(groups.numpy().astype(np.uint16).argsort(kind="stable"))
    else:
        order = groups.argsort(stable=True)
    if factors is not None:
        factors = factors.index_select(0, order)
    sizes = groups.bincount(minlength=count)
    return by_run(matrix, rows.index_select(0, order), sizes.cumsum(0) - sizes, factors)
