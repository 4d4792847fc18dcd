from collections import Counter
from itertools import product

import numpy as np
import pandas as pd
import pytest
import torch

import partwhole as pw
from archives import unpack
from partwhole.files.runs import digest
from partwhole.files.tables import STORED
from partwhole.networks.recurrent import NO_TOKEN
from partwhole.scan import grammar, study, training, translator
from partwhole.scan.settings import Reading, Settings


def test_the_grammar_gives_the_published_commands():
    lines = sorted(
        f"IN: {command} OUT: {actions}" for command, actions in grammar.commands().items()
    )
    assert len(lines) == 20910
    assert digest(lines) == "6be4b39bc8bf3a20be810b6991250d0493e608560609db6765dd679e1ed1c98e"


def shape(split):
    jumps = Counter(command for command in split.train if "jump" in command)
    assert set(split.train).isdisjoint(split.test)
    assert len({*split.train, *split.test}) == 20910
    return len(split.train) - jumps.total(), len(jumps), set(jumps.values())


@pytest.mark.parametrize(("n", "repeats"), [(4, 293), (8, 163), (16, 86), (32, 44)])
def test_seeded_splits_follow_the_official_recipe(n, repeats):
    assert shape(grammar.seeded_split(n, 1)) == (13203, n + 1, {repeats})
    assert grammar.seeded_split(n, 1) == grammar.seeded_split(n, 1)
    assert grammar.seeded_split(n, 1).test != grammar.seeded_split(n, 2).test


def test_official_splits(reference, tmp_path):
    unpack((reference / "scan" / "scan.tar.xz").read_bytes(), tmp_path)
    for n in (4, 32):
        assert shape(grammar.official_split(tmp_path, n, 5)) == shape(grammar.seeded_split(n, 5))
    with pytest.raises(pw.InputError, match="num5_rep1.txt: No such file"):
        grammar.official_split(tmp_path, 5, 1)


def test_n_0_is_the_add_jump_split(tmp_path):
    split = grammar.official_split(tmp_path, 0, 1)
    assert shape(split) == (13203, 1, {1467})
    with pytest.raises(pw.InputError, match="missing"):
        grammar.official_split(tmp_path / "missing", 0, 1)


def first_epoch(reading):
    split = grammar.seeded_split(8, 1)
    _, rngs = training.untrained([split], [0], reading)
    rows = translator.rows_of(split.train[::8])
    return rows, list(training.epoch_batches(rows[None], rngs, reading))


def test_every_token_has_its_own_mask_and_a_tenth_is_dropped():
    _, batches = first_epoch(Reading(masks="token"))
    source, _, noise = batches[0].of_model(0)
    masks = noise.source[:, : source.shape[1]][source != NO_TOKEN]
    assert len(masks.unique(dim=0)) == len(masks)
    assert masks.float().mean() == pytest.approx(0.9, abs=0.005)
    coins = torch.cat([batch.noise.forced for batch in batches])
    assert coins.float().mean() == pytest.approx(0.5, abs=0.06)


def test_batches_by_length_are_alike_inside_and_hold_every_command_once():
    spread = {}
    for order in ("shuffled", "length"):
        rows, batches = first_epoch(Reading(batches=order))
        seen = torch.cat([batch.source[0] for batch in batches])
        assert sorted(seen.tolist()) == sorted(translator.corpus()[0][rows].tolist())
        lengths = [(batch.source != NO_TOKEN).sum(2).float() for batch in batches[:-1]]
        spread[order] = np.mean([length.std() for length in lengths])
    assert spread["length"] < spread["shuffled"] / 2


def test_normal_embeddings_change_nothing_else():
    split = grammar.seeded_split(8, 1)
    (small,), _ = training.untrained([split], [0])
    (large,), _ = training.untrained([split], [0], Reading("normal"))
    pairs = zip(small.named_parameters(), large.parameters())
    assert [name for (name, a), b in pairs if not a.equal(b)] == ["source.weight", "target.weight"]
    assert large.source.weight.std().item() == pytest.approx(1, abs=0.05)


def tiny_split(replicate=1):
    test = grammar.seeded_split(8, 1).test[::100]
    return grammar.Split(8, replicate, ("jump",) * 1000 + ("walk twice",) * 1000, test)


def test_a_diverged_model_has_no_scores_and_spares_its_companion(monkeypatch):
    train = training.train

    def poisoned(models, *rest):
        models[0].encoder.weight_hh.data.fill_(torch.nan)
        return train(models, *rest)

    monkeypatch.setattr(training, "train", poisoned)
    plan = [(tiny_split(), 0), (tiny_split(), 1)]
    results = study.train_and_measure(plan, 4, Reading(), "cpu")["results"]
    assert results.diverged.tolist() == [True, False]
    lost, spared = results[["train_accuracy", "accuracy"]].to_numpy().tolist()
    assert np.isnan(lost).all()
    assert spared == [1, 0]


def test_a_longer_run_also_holds_the_results_of_the_papers_length(monkeypatch):
    monkeypatch.setattr(study, "EPOCHS", 1)
    plan, reading = [(tiny_split(), 0)], Reading(masks="token")
    short = study.train_and_measure(plan, 1, reading, "cpu")
    long = study.train_and_measure(plan, 2, reading, "cpu")
    assert long["epoch_1"].to_csv(index=False) == short["results"].to_csv(index=False)
    assert long["results"].epoch.tolist() == [2]
    assert long["history"].query("epoch <= 1").equals(short["history"])


def test_only_choices_that_differ_from_the_default_are_recorded():
    assert list(Settings(masks=["batch"]).recorded()) == ["n", "replicates", "seeds", "epochs"]
    settings = Settings(masks=["batch", "token"], encoder=["srn"])
    assert settings.recorded()["masks"] == ["batch", "token"]
    assert settings.readings() == [Reading(encoder="srn"), Reading(masks="token", encoder="srn")]
    with pytest.raises(pw.InputError, match="no masks 'word'"):
        Reading(masks="word")


def test_weights_survive_their_file(tmp_path):
    (model,), _ = training.untrained([tiny_split()], [3])
    (tmp_path / "weights").write_bytes(translator.weights_file(model))
    loaded = translator.load_translator(tmp_path / "weights")
    torch.testing.assert_close(loaded.state_dict(), model.state_dict(), atol=0, rtol=0)


@pytest.mark.parametrize("name", ["scan", "scan-best"])
def test_the_stored_sweeps_are_the_papers_in_full(name):
    table, run = pw.stored(name), pw.provenance(name)
    wanted = product((4, 8, 16, 32), range(1, 6), range(15))
    assert list(table[study.KEYS].itertuples(index=False, name=None)) == list(wanted)
    assert (table.epoch == 30).all()
    assert table.notna().all(axis=None)
    assert not table.duplicated(["loss", "direction"]).any()
    assert run["settings"]["splits"] == "official"
    assert "--data" in run["command"]
    history = pw.stored(name, "history")
    assert history.epoch.value_counts().to_dict() == dict.fromkeys((0, 1, 2, 5, 10, 20, 30), 300)


@pytest.mark.parametrize("name", ["scan-long", "scan-longer"])
def test_the_long_sweeps_hold_every_model_that_their_commands_train(name):
    settings = pw.provenance(name)["settings"]
    wanted = list(product([32], range(1, 6), range(settings["seeds"])))
    for part, epoch in {"results": settings["epochs"], "epoch_30": 30}.items():
        table = pw.stored(name, part)
        assert list(table[study.KEYS].itertuples(index=False, name=None)) == wanted
        assert (table.epoch == epoch).all()
        assert table.notna().all(axis=None)


def test_the_long_sweep_carries_on_the_best_readings_models():
    best = pw.stored("scan-best").query("n == 32").reset_index(drop=True)
    pd.testing.assert_frame_equal(best, pw.stored("scan-long", "epoch_30"), check_dtype=False)


def test_accuracy_is_exact_match_by_greedy_decoding():
    model = translator.load_translator(STORED / "translator" / study.WEIGHTS)
    asked = grammar.seeded_split(32, 1).test[::20]
    answers = translator.translate(model, asked)
    right = [said == grammar.commands()[command] for said, command in zip(answers, asked)]
    assert 0 < sum(right) < len(right)
    assert translator.accuracy(model, translator.rows_of(asked)) == pytest.approx(
        sum(right) / len(right)
    )
