"""A tape for dropout with a fresh mask for every token, so that no two uses of a word are alike.

A mask drops few units. So W x is quickest to find from the whole word e, less what was dropped:

    W x + b = (W e + b) - sum over the dropped units u of e[u] W[:, u]

Each term on the right is a row of one small matrix, times a factor. A term's key says which:
it numbers [model, word, unit], with one unit more to stand for the whole word.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from partwhole.compute.devices import product
from partwhole.stacked import sums
from partwhole.stacked.tape import ROWS_A_PRODUCT, Tape, Weights


class Terms(NamedTuple):
    """The terms of one step, a token after another."""

    token: Tensor  # [term]: whose it is
    unit: Tensor  # [term]
    starts: Tensor  # [token]: its first term


def _true_places(flags: Tensor) -> tuple[Tensor, Tensor]:
    """The row and the column of each true flag. On a CPU, NumPy finds them much sooner."""
    if not flags.is_cpu:
        row, column = flags.nonzero().T
        return row, column
    places = np.flatnonzero(flags.numpy())
    rows = places // flags.shape[1]
    return torch.from_numpy(rows), torch.from_numpy(places - rows * flags.shape[1])


def _terms(kept: Tensor, sizes: Sequence[int]) -> tuple[list[Terms], Tensor]:
    """Each step's terms, and each term's token as a row of `kept`."""
    tokens, units = kept.shape
    token, unit = _true_places(F.pad(~kept, (0, 1), value=True))
    last_terms, _ = _true_places(unit[:, None] == units)  # a token's whole word comes last
    starts = F.pad(last_terms + 1, (1, 0))

    # Each step counts its tokens and its terms from 0.
    lengths = starts.new_tensor(sizes)
    edges = F.pad(lengths.cumsum(0), (1, 0))  # each step's first token, and then the end
    first = edges[:-1].repeat_interleave(lengths, output_size=tokens)  # [token]: of its step
    in_step = torch.arange(tokens, device=kept.device) - first
    counts = starts[edges].diff().tolist()
    steps = map(
        Terms,
        in_step.index_select(0, token).split_with_sizes(counts),
        unit.split_with_sizes(counts),
        (starts[:-1] - starts[first]).split_with_sizes(sizes),
    )
    return list(steps), token


class MaskedTape(Tape):
    """`kept` is [token, unit], by step, then model, then row. `sizes` counts each step's tokens.

    The units that are kept grow by `scale`.
    """

    def __init__(
        self, cell: str, weights: Weights, kept: Tensor, sizes: Sequence[int], scale: float
    ) -> None:
        super().__init__(cell, weights, scale)
        self.terms, self.owners = _terms(kept, sizes)
        self.keys: list[Tensor] = []  # of each step's terms

        # Each model's part of the matrix has a row for each unit, and then one for each word.
        self.columns = weights["weight_ih"].mT.contiguous()  # [model, unit, gate]
        self.units = self.columns.shape[1]
        whole_words = product(self.embedding, self.columns, weights["bias_ih"])
        self.matrix = torch.cat([self.columns, whole_words], 1).flatten(0, 1)

        # Each key's row of the matrix, and its factor.
        rows = torch.arange(len(self.matrix), device=kept.device).view(self.models, -1)
        of_units = rows[:, None, : self.units].expand_as(self.embedding)
        self.rows = torch.cat([of_units, rows[:, self.units :, None]], 2).flatten()
        self.factors = F.pad(-self.embedding, (0, 1), value=1).flatten()

    def _products(self, state: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor | None]:
        terms = self.terms[len(self.keys)]
        words = (tokens + self.first_word).view(-1).index_select(0, terms.token)
        keys = torch.add(terms.unit, words, alpha=self.units + 1)
        self.keys.append(keys)
        rows = self.rows.index_select(0, keys)
        factors = self.factors.index_select(0, keys)

        units = product(state, self.weight, self.weights["bias_hh"])
        from_words = sums.by_run(self.matrix, rows, terms.starts, factors).view_as(units)
        if self.cell == "srn":
            return units.add_(from_words), None
        gates, word_new = from_words.split_with_sizes((2 * self.hidden, self.hidden), 2)
        units[..., : 2 * self.hidden].add_(gates)
        return units, word_new

    def _add_up(self) -> None:
        """The errors wait for `gradients`, as adding up even a few writes a sum for each key."""

    def gradients(self) -> Weights:
        # oneDNN compiles a product for each new shape, so rows of zeros round the shape up.
        steps = self.errors[::-1]
        widths = [step.state.shape[1] for step in steps]
        widths.append(-sum(widths) % ROWS_A_PRODUCT)
        zeros = self.matrix.new_zeros(self.models, widths[-1], self.matrix.shape[1])
        state = torch.cat([*(step.state for step in steps), zeros[..., : self.hidden]], 1)
        error = torch.cat([*(step.units for step in steps), zeros], 1)
        of_states = {"weight_hh": product(state.mT, error).mT, "bias_hh": error.sum(1)}

        # The errors of W x are those of U h, but for a GRU's n.
        for part, step in zip(error[..., -self.hidden :].split_with_sizes(widths, 1), steps):
            if step.new is not None:
                part.copy_(step.new)

        # `error` goes by model and then step, but `kept` went by step and then model.
        places = torch.arange(self.models * sum(widths), device=error.device).view(self.models, -1)
        places = torch.cat([part.flatten() for part in places.split_with_sizes(widths, 1)])
        owners = places.index_select(0, self.owners)
        by_key = sums.by_group(error.flatten(0, 1), owners, torch.cat(self.keys), len(self.rows))
        return of_states | self._from_keys(by_key)

    def _from_keys(self, by_key: Tensor) -> Weights:
        """The gradients of W, b and the words, from the errors summed by key, [key, gate]."""
        every = torch.arange(len(by_key), device=by_key.device)
        d_matrix = sums.by_group(by_key, every, self.rows, len(self.matrix), self.factors)
        d_matrix = d_matrix.view(self.models, self.units + self.words, -1)
        d_columns, d_whole = d_matrix.split_with_sizes((self.units, self.words), 1)
        dropped = by_key.view(self.models, self.words, self.units + 1, -1)[:, :, : self.units]
        d_factors = dropped.mul_(self.columns[:, None]).sum(3)  # [model, word, unit]

        # W and e are also in W e + b, and a factor is -e[u].
        d_embedding = torch.bmm(d_whole, self.weights["weight_ih"]) - d_factors
        return {
            "embedding": d_embedding * self.dropout,
            "weight_ih": torch.baddbmm(d_columns, self.embedding.mT, d_whole).mT,
            "bias_ih": d_whole.sum(1),
        }
