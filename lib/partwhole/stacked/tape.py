"""The cells of `networks/recurrent.py` for a stack of models. Every first axis is the model.

Backpropagation is written out, because for networks this small autograd spends longer on
bookkeeping than on arithmetic. A name that starts with d_ is the loss's gradient at that value.
Results overwrite values that are no longer needed: fresh memory costs more than arithmetic.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from partwhole.compute.devices import add_product_, product

Weights = dict[str, Tensor]
ROWS_A_PRODUCT = 128  # errors wait until about this many rows can share one product
_MINUS_ONE = torch.tensor(-1.0)
# PyTorch's own derivatives, from a function's output y: d (1 - y^2), and d y (1 - y).
_through_tanh = torch.ops.aten.tanh_backward.grad_input
_through_sigmoid = torch.ops.aten.sigmoid_backward.grad_input


def linear(weights: Weights, x: Tensor) -> Tensor:
    """`nn.Linear` on x [model, row, input]."""
    return product(x, weights["weight"].mT, weights["bias"])


def select(weights: Weights, models: Sequence[int]) -> Weights:
    """A copy of some models of the stack."""
    return {name: tensor[list(models)] for name, tensor in weights.items()}


def _tanh_(x: Tensor) -> Tensor:
    """2 sigmoid(2x) - 1, which on CPUs is several times faster than torch.tanh."""
    return torch.add(_MINUS_ONE, x.add_(x).sigmoid_(), alpha=2, out=x)


class Step(NamedTuple):
    """What one step keeps, each [model, row, ...]. `back` turns the last two into errors."""

    state: Tensor  # before the step
    tokens: Tensor
    units: Tensor  # an SRN's next state; or a GRU's r, z and U_n h, side by side
    new: Tensor | None  # a GRU's n


class Tape:
    """One pass of a cell: `step` forward, `back` once for each step, then `gradients`.

    `weights` holds "embedding" and the cell's four parameters. `dropout` multiplies the embedding.
    """

    def __init__(
        self, cell: str, weights: Weights, dropout: Tensor | float = 1.0, record: bool = True
    ) -> None:
        self.cell = cell
        self.weights = weights
        self.dropout = dropout
        self.record = record
        self.embedding = weights["embedding"] * dropout
        self.models, self.words, _ = self.embedding.shape
        self.hidden = weights["weight_hh"].shape[2]
        self.weight = weights["weight_hh"].mT

        # The vocabulary is tiny, so each word goes through the input weights once, not once a use.
        table = product(self.embedding, weights["weight_ih"].mT, weights["bias_ih"])
        if cell != "srn":  # the word's part of the new state bypasses the reset gate
            self.word_new = table[..., -self.hidden :].flatten(0, 1).clone()
            table[..., -self.hidden :] = 0
        self.table = table.add_(weights["bias_hh"][:, None]).flatten(0, 1)  # [model * word, unit]
        self.vocabulary = torch.arange(self.words, device=table.device)[:, None]
        self.first_word = self.words * torch.arange(self.models, device=table.device)[:, None]

        self.steps: list[Step] = []  # not yet gone back through
        self.errors: list[Step] = []  # gone back through, but not yet added to the sums
        self.sums: list[Tensor] = []

    def step(self, state: Tensor, tokens: Tensor) -> Tensor:
        """The next state [model, row, hidden], after reading tokens [model, row]."""
        units, word_new = self._products(state, tokens)
        if word_new is None:  # an SRN
            new = None
            after = _tanh_(units)
        else:
            units[..., : 2 * self.hidden].sigmoid_()
            reset, update, state_new = units.chunk(3, 2)
            if self.cell == "gru-no-reset":
                reset.fill_(1)
            if self.cell == "gru-no-update":
                update.fill_(0)
            new = _tanh_(word_new.addcmul_(reset, state_new))
            after = torch.lerp(new, state, update)  # z h + (1 - z) n
        if self.record:
            self.steps.append(Step(state, tokens, units, new))
        return after

    def _products(self, state: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor | None]:
        """W x + U h with their biases. For its n, a GRU gets U h there, and W x apart."""
        words = (tokens + self.first_word).view(-1)
        units = self.table.index_select(0, words).view(*tokens.shape, -1)
        add_product_(units, state, self.weight)
        if self.cell == "srn":
            return units, None
        return units, self.word_new.index_select(0, words).view(*tokens.shape, -1)

    def back(self, d_after: Tensor) -> Tensor:
        """From the gradient at the last step's output, the gradient at that step's input."""
        step = self.steps.pop()
        if step.new is None:  # an SRN: h' = tanh(...)
            _through_tanh(d_after, step.units, grad_input=step.units)
            d_state = product(step.units, self.weights["weight_hh"])
        else:
            reset, update, state_new = step.units.chunk(3, 2)

            # h' = z h + (1 - z) n passes the gradient to h, to z and to n.
            d_state = d_after * update
            scratch = step.state - step.new
            d_update = scratch.mul_(d_after)
            _through_sigmoid(d_update, update, grad_input=update)
            d_new = torch.sub(d_after, d_state, out=scratch)

            # n = tanh(W_n x + r (U_n h)) passes it on to r and to U_n h.
            d_inside = _through_tanh(d_new, step.new, grad_input=step.new)
            d_reset = torch.mul(d_inside, state_new, out=scratch)
            torch.mul(d_inside, reset, out=state_new)
            _through_sigmoid(d_reset, reset, grad_input=reset)

            # `units` now holds the errors of all three products with U, which lead back to h.
            add_product_(d_state, step.units, self.weights["weight_hh"])

        self.errors.append(step)
        self._add_up()
        return d_state

    def _join_errors(self) -> Step:
        """The steps that are waiting, as one step with all their rows."""
        waiting = self.errors
        self.errors = []
        if len(waiting) == 1:
            return waiting[0]
        states, tokens, units, news = zip(*waiting)
        new = None if self.cell == "srn" else torch.cat(news, 1)
        return Step(torch.cat(states, 1), torch.cat(tokens, 1), torch.cat(units, 1), new)

    def _add_up(self) -> None:
        """Turn a few steps' errors into weight gradients, while they are still in the cache."""
        waiting = sum(error.state.shape[1] for error in self.errors)
        if self.steps and waiting < max(ROWS_A_PRODUCT, self.hidden):
            return
        errors = self._join_errors()

        # With the words one-hot below the states, one product gives the gradients for both.
        rows = errors.tokens.shape[1]
        inputs = errors.state.new_empty(self.models, self.hidden + self.words, rows)
        inputs[:, : self.hidden] = errors.state.mT
        one_hot = torch.eq(errors.tokens[:, None], self.vocabulary, out=inputs[:, self.hidden :])
        pairs = [(inputs, errors.units)]
        if errors.new is not None:
            pairs.append((one_hot, errors.new))

        if self.sums:
            for total, (a, b) in zip(self.sums, pairs):
                add_product_(total, a, b)
        elif self.steps:
            self.sums = [product(a, b) for a, b in pairs]
        else:  # so few rows are quicker to transpose than the gradient would be
            self.sums = [product(b.mT, a.mT).mT for a, b in pairs]

    def gradients(self) -> Weights:
        """Each weight's gradient, once `back` has been through every step."""
        by_state, d_table = self.sums[0].split_with_sizes((self.hidden, self.words), 1)
        d_bias_hh = d_table.sum(1)
        if self.cell != "srn":  # the word's part of n has an error of its own
            d_table = torch.cat([d_table[..., : -self.hidden], self.sums[1]], 2)
        d_embedding = product(d_table, self.weights["weight_ih"])
        return {
            "embedding": d_embedding * self.dropout,
            "weight_ih": product(d_table.mT, self.embedding),
            "weight_hh": by_state.mT,
            "bias_ih": d_table.sum(1),
            "bias_hh": d_bias_hh,
        }
