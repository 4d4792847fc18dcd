"""`networks.translator`, for many models at once. Every tensor's first axis is the model.

A stack copies the weights of plain translators, takes the steps that `train` would take for each,
and copies the weights back. The tests hold the two together, step for step.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from partwhole.errors import InputError
from partwhole.networks.recurrent import NO_TOKEN
from partwhole.networks.translator import CLIP, DROPOUT, END, RATE, START, Noise, Translator
from partwhole.stacked import prefixes
from partwhole.stacked.masked import MaskedTape
from partwhole.stacked.tape import Tape, Weights, linear


@dataclass(frozen=True)
class Batch:
    """Each model's commands, longest answer first, so that finished ones can be dropped."""

    source: Tensor  # [model, command, position]
    targets: Tensor  # [model, command, step]
    noise: Noise  # each of its parts with the model as a first axis
    tree: prefixes.Tree | None = None  # of `source`, if one mask serves the whole batch

    def of_model(self, i: int) -> tuple[Tensor, Tensor, Noise]:
        """What a plain translator would be given, with no more padding than it needs."""
        positions = int((self.source[i] != NO_TOKEN).sum(1).max())
        steps = int((self.targets[i] != NO_TOKEN).sum(1).max())
        noise = Noise(self.noise.forced[i], self.noise.source[i], self.noise.target[i])
        return self.source[i, :, :positions], self.targets[i, :, :steps], noise


def own_weights(model: Translator) -> tuple[Weights, Weights]:
    """The encoder's and the decoder's own tensors, not copies, under the names that a tape uses."""
    encoder = {"embedding": model.source.weight.detach(), **model.encoder.state_dict()}
    decoder = {"embedding": model.target.weight.detach(), **model.decoder.state_dict()}
    return encoder, decoder | model.output.state_dict()


@dataclass
class Translators:
    kind: str  # the encoders' equations. Decoders are GRUs.
    encoder: Weights
    decoder: Weights  # with the output layer

    @classmethod
    def of(cls, models: Sequence[Translator]) -> "Translators":
        if len({model.encoder.kind for model in models}) != 1:
            raise InputError("models that run together must have one kind of encoder")
        parts = []
        for each in zip(*map(own_weights, models)):
            parts.append({name: torch.stack([own[name] for own in each]) for name in each[0]})
        return cls(models[0].encoder.kind, *parts)

    def copy_to(self, models: Sequence[Translator]) -> None:
        for place, model in enumerate(models):
            for own, stacked in zip(own_weights(model), (self.encoder, self.decoder)):
                for name, tensor in own.items():
                    tensor.copy_(stacked[name][place])

    def parameters(self) -> Weights:
        encoder = {f"encoder.{name}": tensor for name, tensor in self.encoder.items()}
        decoder = {f"decoder.{name}": tensor for name, tensor in self.decoder.items()}
        return encoder | decoder

    def encode(self, tokens: Tensor) -> Tensor:
        """The encoder's last state, [model, command, hidden]: all that the decoder is given."""
        return prefixes.encode(self.kind, self.encoder, tokens)

    @torch.inference_mode()  # no autograd bookkeeping, which is felt on tensors this small
    def gradients(self, batch: Batch) -> tuple[Tensor, "Translators"]:
        """Each model's loss, and its gradients."""
        encoder = _tape(self.kind, self.encoder, batch.noise.source, batch.source)
        decoder = _tape("gru", self.decoder, batch.noise.target, batch.targets)
        tree = batch.tree or _unshared_tree(batch.source)
        present = batch.targets != NO_TOKEN

        # Forwards. Step t decodes the first rows[t] commands: those that some model still needs.
        rows = [count for count in present.any(0).sum(0).tolist() if count]
        states = self._decode(decoder, prefixes.forward(encoder, tree), rows, batch)
        logits = torch.baddbmm(self.decoder["bias"][..., None], self.decoder["weight"], states.mT)

        # The loss is a mean over a command's actions, then over commands. Padding has no share.
        commands = present.shape[1]
        share = present / (present.sum(2, keepdim=True) * commands).to(states.dtype)
        step, command = present.any(0).T.nonzero().T  # in the order of `states`
        share = share[:, command, step][:, None]  # [model, 1, output]
        wanted = batch.targets[:, command, step][:, None].clamp(min=0)
        log_p = logits.log_softmax(1)  # [model, action, output]
        loss = -(log_p.gather(1, wanted) * share).sum((1, 2))

        # Cross-entropy's gradient at the logits is p, less 1 at the wanted action.
        error = (log_p.exp_() * share).scatter_add_(1, wanted, -share)
        d_output = {"weight": torch.bmm(error, states), "bias": error.sum(2)}

        # Backwards. A state gets a gradient from its own logits, and another from the next step.
        d_state = states[:, :0]
        from_logits = torch.bmm(error.mT, self.decoder["weight"])
        for d_after in from_logits.split_with_sizes(rows, 1)[::-1]:
            d_after[:, : d_state.shape[1]].add_(d_state)
            d_state = decoder.back(d_after)
        d_encoder = prefixes.backward(encoder, tree, d_state)
        return loss, Translators(self.kind, d_encoder, decoder.gradients() | d_output)

    def _decode(self, tape: Tape, state: Tensor, rows: Sequence[int], batch: Batch) -> Tensor:
        """States [model, output, hidden], with the outputs of one step after another."""
        # What teacher forcing reads at each step: START, and then the right actions.
        right = F.pad(batch.targets.clamp(min=END), (1, 0), value=START).unbind(2)
        all_forced = batch.noise.forced.all(0).tolist()
        forced = batch.noise.forced[..., None].unbind(1)  # by each model's own coin
        states = []
        for step, count in enumerate(rows):
            state = state[:, :count]
            tokens = right[step][:, :count]
            if step > 0 and not all_forced[step]:
                own = linear(self.decoder, state).max(2).indices
                tokens = torch.where(forced[step], tokens, own)
            state = tape.step(state, tokens)
            states.append(state)
        return torch.cat(states, 1)


def _read(tokens: Tensor) -> Tensor:
    """[position, model, command]: true where any model has a token, since then all take a step."""
    return (tokens != NO_TOKEN).any(0).T[:, None].expand(-1, len(tokens), -1)


def _tape(kind: str, weights: Weights, kept: Tensor, tokens: Tensor) -> Tape:
    """A tape for masks [model, word, unit], or for masks [model, command, position, unit]."""
    if kept.ndim == 3:
        return Tape(kind, weights, kept / (1 - DROPOUT))
    read = _read(tokens)
    places = torch.arange(tokens.numel(), device=tokens.device).view_as(tokens)
    in_order = kept.flatten(0, 2).index_select(0, places.permute(2, 0, 1).masked_select(read))
    sizes = [size for size in read.sum((1, 2)).tolist() if size]
    return MaskedTape(kind, weights, in_order, sizes, 1 / (1 - DROPOUT))


def _unshared_tree(source: Tensor) -> prefixes.Tree:
    """Each token has its own mask, so no two commands begin alike: a node for every token."""
    read = _read(source)
    sizes = [size for size in read.sum((1, 2)).tolist() if size]
    node = read.flatten().cumsum(0).view_as(read)
    parent = torch.cat([torch.zeros_like(node[:1]), node[:-1]])
    tokens = source.clamp(min=0).permute(2, 0, 1)
    last = (source != NO_TOKEN).sum(2) - 1
    return prefixes.Tree(
        tokens.masked_select(read).split_with_sizes(sizes),
        parent.masked_select(read).split_with_sizes(sizes),
        node.gather(0, last[None])[0],
    )


def train(models: Sequence[Translator], epochs: Iterable[Iterable[Batch]]) -> Iterator[np.ndarray]:
    """Train plain translators in place, yielding each one's mean loss after every epoch."""
    stack = Translators.of(models)
    weights = stack.parameters()
    adam = torch.optim.Adam(weights.values(), RATE, fused=True)
    for batches in epochs:
        losses = []
        for batch in batches:
            loss, found = stack.gradients(batch)
            for name, gradient in _clipped(found.parameters()).items():
                weights[name].grad = gradient
            adam.step()
            losses.append(loss)
        stack.copy_to(models)
        yield torch.stack(losses).mean(0).cpu().numpy()


def _clipped(gradients: Weights) -> Weights:
    """`clip_grad_norm_`, for each model on its own."""
    # Fused Adam reads a gradient's memory in order, whatever its strides say.
    gradients = {name: gradient.contiguous() for name, gradient in gradients.items()}
    norms = torch.stack([gradient.flatten(1).norm(dim=1) for gradient in gradients.values()])
    scale = (CLIP / (norms.norm(dim=0) + 1e-6)).clamp(max=1)  # [model]
    return {name: g * scale.view(-1, *[1] * (g.ndim - 1)) for name, g in gradients.items()}
