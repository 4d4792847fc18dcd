"""CUDA against the CPU. Skipped where there is no GPU."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from partwhole.adapters.transformer import TextTransformer
from partwhole.adjectives import training as adjectives
from partwhole.arithmetic.training import Trainer
from partwhole.networks.architecture import Architecture
from partwhole.scan import grammar, translator
from partwhole.scan import training as scan
from partwhole.scan.settings import Reading
from partwhole.scan.study import train_and_measure
from partwhole.stacked.classifiers import Stack
from partwhole.stacked.translators import Translators

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")


def test_transformer_vectors_agree():
    model, questions = TextTransformer(Architecture()), ["(3 + 5)/4 + 7", "2*3"]
    expected = model.vectors(questions)
    np.testing.assert_allclose(model.cuda().vectors(questions), expected, atol=1e-4)


def test_replayed_steps_follow_ordinary_ones():
    graphed, plain = (Trainer(TextTransformer(Architecture()).cuda()) for _ in range(2))
    generator = torch.Generator().manual_seed(0)
    for step in range(8):
        batch = [
            torch.randint(4, 20, (32, n), generator=generator).cuda() for n in (9 + step % 2, 4)
        ]
        for trainer in (graphed, plain):
            trainer.rate.fill_(1e-3 * (step + 1))
        assert graphed.step(*batch).item() == pytest.approx(plain._step(*batch).item(), rel=0.02)


@pytest.mark.parametrize("cell", ["srn", "gru"])
def test_classifier_steps_agree(cell, task):
    found = []
    for device in ("cpu", "cuda"):
        models = adjectives.untrained(task, cell, 64, [0, 1])
        stack = Stack.of([model.to(device) for model in models])
        stack.train_epoch(task.tokens, task.pairs["train"][:160])
        found.append({name: weight.cpu() for name, weight in stack.weights.items()})
    torch.testing.assert_close(*found, atol=1e-5, rtol=0)


@pytest.mark.parametrize("masks", ["batch", "token"])
def test_translator_gradients_agree(masks):
    split = grammar.seeded_split(8, 1)
    reading = Reading(masks=masks)
    rows = translator.rows_of(split.train).expand(2, -1)
    found = []
    for device in ("cpu", "cuda"):
        models, rngs = scan.untrained([split] * 2, [0, 1], reading, device)
        batch = next(scan.epoch_batches(rows, rngs, reading, device))
        _, gradients = Translators.of(models).gradients(batch)
        found.append({name: g.cpu() for name, g in gradients.parameters().items()})
    torch.testing.assert_close(*found, atol=1e-5, rtol=0)


@pytest.mark.parametrize("masks", ["batch", "token"])
def test_translators_train_and_score_alike(masks):
    whole = grammar.seeded_split(8, 1)
    split = replace(whole, train=whole.train[::50], test=whole.test[::50])
    reading = Reading(masks=masks, batches="length")
    cpu, cuda = (
        train_and_measure([(split, 0), (split, 1)], 2, reading, device)["results"]
        for device in ("cpu", "cuda")
    )
    pd.testing.assert_frame_equal(cpu, cuda, atol=2e-3)
