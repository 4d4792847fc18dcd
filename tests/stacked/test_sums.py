"""Sums of rows, held to a plain loop."""

import pytest
import torch

from partwhole.stacked import sums


@pytest.mark.parametrize("count", [7, sums.RADIX_SORTED, sums.RADIX_SORTED + 1])
@pytest.mark.parametrize("weighted", [False, True])
def test_each_group_gets_its_own_rows_and_an_empty_one_gets_zeros(count, weighted):
    torch.manual_seed(0)
    matrix = torch.randn(9, 4)
    rows = torch.randint(9, (50,))
    groups = torch.tensor([0, 2, 3, count - 1])[torch.randint(4, (50,))]
    factors = torch.randn(50) if weighted else torch.ones(50)
    expected = torch.zeros(count, 4)
    for row, group, factor in zip(rows, groups, factors):
        expected[group] += factor * matrix[row]
    found = sums.by_group(matrix, rows, groups, count, factors if weighted else None)
    torch.testing.assert_close(found, expected)
