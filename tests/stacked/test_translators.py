"""The stacked translators, held to the plain module."""

import copy

import numpy as np
import pytest
import torch

from partwhole.files.tables import STORED
from partwhole.networks import translator as plain
from partwhole.scan import grammar, study, training, translator
from partwhole.scan.settings import Reading
from partwhole.stacked import beams, translators
from partwhole.stacked.translators import Translators

READINGS = [
    Reading(),
    Reading("normal", "token", "length"),
    Reading("normal", "token", encoder="srn-identity"),
    Reading(encoder="srn-orthogonal"),
    Reading(masks="token", encoder="gru-no-reset"),
]


def two_models(reading, every):
    split = grammar.seeded_split(8, 1)
    models, rngs = training.untrained([split] * 2, [0, 1], reading)
    rows = translator.rows_of(split.train)
    return models, rngs, torch.stack([rows[:-1:every], rows[1::every]])


def assert_like_the_plain_module(models, batch):
    loss, gradients = Translators.of(models).gradients(batch)
    holders = copy.deepcopy(models)
    gradients.copy_to(holders)
    for i, (model, holder) in enumerate(zip(models, holders)):
        expected = model.loss(*batch.of_model(i))
        expected.backward()
        torch.testing.assert_close(loss[i], expected)
        wanted = {name: weight.grad for name, weight in model.named_parameters()}
        torch.testing.assert_close(holder.state_dict(), wanted, atol=1e-6, rtol=1e-4)


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("reading", READINGS)
def test_a_step_gives_the_loss_and_gradients_of_the_plain_module(reading, count):
    models, rngs, rows = (each[:count] for each in two_models(reading, every=100))
    assert_like_the_plain_module(models, next(training.epoch_batches(rows, rngs, reading)))


@pytest.mark.parametrize("kept", [True, False])
def test_masks_may_keep_every_unit_or_none(kept):
    reading = Reading(masks="token")
    models, rngs, rows = two_models(reading, every=100)
    batch = next(training.epoch_batches(rows, rngs, reading))
    batch.noise.source.fill_(kept)
    batch.noise.target.fill_(kept)
    assert_like_the_plain_module(models, batch)


@pytest.mark.parametrize(("reading", "clip"), [(READINGS[0], 0.01), (READINGS[1], plain.CLIP)])
def test_training_in_company_follows_the_plain_loop_step_for_step(reading, clip, monkeypatch):
    monkeypatch.setattr(plain, "CLIP", clip)
    monkeypatch.setattr(translators, "CLIP", clip)
    models, rngs, rows = two_models(reading, every=35)  # three batches and a short one
    alone = copy.deepcopy(models[1])
    batches = training.epoch_batches(rows[1:], copy.deepcopy(rngs[1:]), reading)
    expected = plain.train(alone, (batch.of_model(0) for batch in batches))
    losses = next(training.train(models, rows, rngs, 1, reading))
    assert len(expected) == 4
    assert losses[1] == pytest.approx(np.mean(expected), abs=1e-5)
    torch.testing.assert_close(models[1].state_dict(), alone.state_dict(), atol=1e-4, rtol=0)


@torch.no_grad()
def beam_search(model, command, width):
    """Every answer on the last beam, with no shortcuts."""
    kept = [(0.0, [plain.START], model.encode(translator.source_tokens([command])))]
    for _ in range(plain.MAX_STEPS):
        longer = [beam for beam in kept if beam[1][-1] == plain.END]
        for score, tokens, state in kept:
            if tokens[-1] != plain.END:
                after = model.decoder(model.target.weight[tokens[-1:]], state)
                log_p = model.output(after)[0].log_softmax(0).tolist()
                longer += [(score + p, [*tokens, token], after) for token, p in enumerate(log_p)]
        kept = sorted(longer, key=lambda beam: -beam[0])[:width]
    return [" ".join(translator.TARGET[token] for token in tokens[1:]) for _, tokens, _ in kept]


@pytest.mark.parametrize("width", [1, 5])
def test_the_search_finds_what_a_plain_beam_search_finds(width):
    model = translator.load_translator(STORED / "translator" / study.WEIGHTS)
    asked = grammar.seeded_split(32, 1).test[::300]
    expected = [f"{grammar.commands()[c]} <eos>" in beam_search(model, c, width) for c in asked]
    tokens = translator.source_tokens(asked), translator.target_tokens(asked)
    assert 0 < sum(expected) < len(expected)
    assert beams.found(model, *tokens, width).tolist() == expected
