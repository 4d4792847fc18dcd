"""The training recipe. A model's own random stream draws its weights, batches, coins and masks."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from partwhole.compute.devices import one_ahead
from partwhole.networks.recurrent import NO_TOKEN
from partwhole.networks.translator import DROPOUT, FORCING, MAX_STEPS, SIZE, Noise, Translator
from partwhole.scan.grammar import Split
from partwhole.scan.settings import DEFAULT, Reading
from partwhole.scan.translator import SOURCE, TARGET, corpus
from partwhole.stacked import prefixes, translators
from partwhole.stacked.translators import Batch

BATCH = 128
LENGTH_NOISE = 0.1  # blurs lengths before sorting by them, as AllenNLP's BucketIterator does
DROP_BELOW = round(DROPOUT * 2**16)  # a random 16-bit integer is below this a tenth of the time


def untrained(
    splits: Sequence[Split], seeds: Sequence[int], reading: Reading = DEFAULT, device: str = "cpu"
) -> tuple[list[Translator], list[Generator]]:
    """A model for each split and seed in turn, and each one's random stream."""
    rngs = [np.random.default_rng([seed, s.n, s.replicate]) for s, seed in zip(splits, seeds)]
    normal = reading.embeddings == "normal"
    models = [Translator(len(SOURCE), len(TARGET), rng, reading.encoder, normal) for rng in rngs]
    return [model.to(device) for model in models], rngs


def train(
    models: Sequence[Translator],
    rows: Tensor,
    rngs: Sequence[Generator],
    epochs: int,
    reading: Reading = DEFAULT,
) -> Iterator[np.ndarray]:
    """Train in place on corpus rows [model, command], yielding the mean losses of every epoch."""
    device = str(models[0].output.bias.device)
    passes = (epoch_batches(rows, rngs, reading, device) for _ in range(epochs))
    if device != "cpu":  # drawing a batch's masks takes over half as long as a GPU's step
        return translators.train(models, map(one_ahead, passes))
    return translators.train(models, passes)


def epoch_batches(
    rows: Tensor, rngs: Sequence[Generator], reading: Reading = DEFAULT, device: str = "cpu"
) -> Iterator[Batch]:
    """One pass over corpus rows [model, command]."""
    source, targets = corpus(device)
    steps = (targets != NO_TOKEN).sum(1)
    order = torch.stack([_order(own, rng, reading) for own, rng in zip(rows, rngs)])

    # The whole batches come together, [batch, model, command], and then any short one.
    for batches in prefixes.in_batches(order.to(device), BATCH):
        longest_first = steps[batches].argsort(dim=2, descending=True, stable=True)
        batches = batches.gather(2, longest_first)
        forced = _chances(FORCING, rngs, len(batches), MAX_STEPS).to(device)

        if reading.masks == "token":
            for chosen, coins in zip(batches, forced):
                source_masks = _token_masks(source[chosen], rngs)
                target_masks = _token_masks(targets[chosen], rngs)
                noise = Noise(coins, source_masks, target_masks)
                yield Batch(source[chosen], targets[chosen], noise)
        else:
            words = [len(SOURCE), len(TARGET)]
            kept = _chances(1 - DROPOUT, rngs, len(batches), sum(words), SIZE).to(device)
            trees = prefixes.trees(source, batches)
            for chosen, coins, masks, tree in zip(batches, forced, kept, trees):
                noise = Noise(coins, *masks.split(words, dim=1))
                yield Batch(source[chosen], targets[chosen], noise, tree)


def _order(rows: Tensor, rng: Generator, reading: Reading) -> Tensor:
    """One model's rows, in the order of one epoch."""
    rows = rows[rng.permutation(len(rows))]
    if reading.batches == "shuffled":
        return rows

    # The short last batch stays as it fell. The rest are cut by length, and then shuffled whole.
    whole = len(rows) // BATCH * BATCH
    lengths = (corpus()[0][rows[:whole]] != NO_TOKEN).sum(1).numpy()
    blurred = lengths * rng.uniform(1 - LENGTH_NOISE, 1 + LENGTH_NOISE, whole)
    batches = rows[blurred.argsort()].view(-1, BATCH)
    return torch.cat([batches[rng.permutation(len(batches))].flatten(), rows[whole:]])


def _chances(p: float, rngs: Sequence[Generator], batches: int, *shape: int) -> Tensor:
    """[batch, model, *shape], each true with probability p."""
    draws = [rng.random((batches, *shape), dtype=np.float32) < p for rng in rngs]
    return torch.from_numpy(np.stack(draws, axis=1))


def _token_masks(tokens: Tensor, rngs: Sequence[Generator]) -> Tensor:
    """Masks [model, command, position, unit] for tokens [model, command, position]."""
    present = tokens != NO_TOKEN  # padding needs no mask
    counts = present.sum((1, 2)).tolist()
    drawn = torch.empty(sum(counts), SIZE, dtype=torch.bool, pin_memory=tokens.is_cuda)
    for own, rng in zip(drawn.split_with_sizes(counts), rngs):
        bits = rng.bit_generator.random_raw((len(own), SIZE // 4))  # 64 bits decide four units
        np.greater_equal(bits.view(np.uint16), DROP_BELOW, out=own.numpy())

    kept = present.new_ones(tokens.numel(), SIZE)
    places = present.flatten().nonzero()[:, 0]
    kept.index_copy_(0, places, drawn.to(tokens.device, non_blocking=True))
    return kept.view(*tokens.shape, SIZE)
