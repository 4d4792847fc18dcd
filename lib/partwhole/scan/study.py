"""The SCAN study: train translators on add-jump splits and measure their modifiers' offsets."""

from collections.abc import Sequence
from dataclasses import asdict, astuple
from functools import partial
from itertools import groupby, product
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from tqdm.auto import tqdm

from partwhole.compute.devices import find_device
from partwhole.compute.sweeps import Piece, Tables, sweep
from partwhole.compute.workers import Workers
from partwhole.files.runs import Run, digest, hardware
from partwhole.measures.words import MEASURES, removals
from partwhole.networks.translator import Translator
from partwhole.scan import training, translator
from partwhole.scan.grammar import MODIFIERS, Split, official_split, seeded_split
from partwhole.scan.settings import BEAMS, DEFAULT, EPOCHS, Reading, Settings

KEYS = ["n", "replicate", "seed"]
LOGGED_EPOCHS = (1, 2, 5, 10, 20, EPOCHS, 60, 120)
WEIGHTS = "translator.safetensors"


class Assessor:
    """Measures one model at a time on a split."""

    def __init__(self, split: Split) -> None:
        self.train = translator.rows_of(split.train)
        self.test = translator.rows_of(split.test)
        self.removals = removals(split.test, MODIFIERS)
        self.tokens = translator.source_tokens(self.removals.sentences)

    def measure(self, model: Translator, in_full: bool = False) -> dict[str, float]:
        """Accuracy, each measure's mean over the modifiers, then each modifier's own."""
        encodings = translator.encode(model, self.tokens)
        slower = ["train_accuracy", "beam_accuracy"] if in_full else []
        if not np.isfinite(encodings).all():
            return {"diverged": True, **dict.fromkeys(["accuracy", *MEASURES, *slower], np.nan)}

        words = self.removals.measure(encodings).set_index("word")[MEASURES]
        row = {"diverged": False, "accuracy": translator.accuracy(model, self.test), **words.mean()}
        for (measure, word), value in words.unstack().items():
            row[f"{measure}_{word}"] = value
        if in_full:
            row["train_accuracy"] = translator.accuracy(model, self.train.unique())
            row["beam_accuracy"] = translator.accuracy(model, self.test, BEAMS)
        return row


def train_and_measure(
    plan: Sequence[tuple[Split, int]], epochs: int, reading: Reading, device: str
) -> Tables:
    """Train a model for each (split, seed). The splits' training sets must be equally large."""
    splits, seeds = zip(*plan)
    assessors = {split: Assessor(split) for split in set(splits)}
    models, rngs = training.untrained(splits, seeds, reading, device)
    log = []

    def measure(epoch: int, losses: np.ndarray) -> None:
        for model, split, seed, loss in zip(models, splits, seeds, losses):
            row = {"n": split.n, "replicate": split.replicate, "seed": seed, **asdict(reading)}
            scores = assessors[split].measure(model, in_full=epoch in (EPOCHS, epochs))
            log.append({**row, "epoch": epoch, "loss": loss, **scores})

    measure(0, np.full(len(plan), np.nan))
    rows = torch.stack([assessors[split].train for split in splits])
    for epoch, losses in enumerate(training.train(models, rows, rngs, epochs, reading), 1):
        if epoch in (*LOGGED_EPOCHS, epochs):
            measure(epoch, losses)

    history = pd.DataFrame(log)
    before = history[history.epoch == 0].set_index(KEYS)[["accuracy", *MEASURES]]
    full = history.join(before.add_prefix("untrained_"), on=KEYS)
    logged = [*KEYS, *asdict(reading), "epoch", "loss", "accuracy", *MEASURES]
    tables = {"results": full[full.epoch == epochs], "history": history[logged]}
    if epochs > EPOCHS:  # the results of a run that stopped where the paper's did
        tables[f"epoch_{EPOCHS}"] = full[full.epoch == EPOCHS]
    return tables


def stack_size(device: str = "cpu") -> int:
    return 5 if device == "cpu" else 75


def _pieces(
    splits: Sequence[Split], settings: Settings, reading: Reading, size: int
) -> list[Piece]:
    """One reading's models, in stacks whose training sets are equally large."""
    pieces = []
    for _, group in groupby(splits, lambda split: (split.n, len(split.train))):
        plan = list(product(group, range(settings.seeds)))
        prefix = ""
        # The default reading's stacks must stay as they are, for its folders to resume.
        if reading != DEFAULT:
            prefix = "-".join([*astuple(reading), ""])
            plan.sort(key=lambda model: model[1])  # each seed covers every split before the next
        for start in range(0, len(plan), size):
            part = plan[start : start + size]
            split, seed = part[0]
            work = partial(train_and_measure, part, settings.epochs, reading)
            pieces.append(Piece(f"{prefix}{split.n}-{split.replicate}-{seed}", work, len(part)))
    return pieces


def run(
    out: str | Path, settings: Settings, workers: Workers, data: str | Path | None = None
) -> tuple[Run, Tables]:
    """`data` is a clone of the SCAN repository. Without it, the splits are drawn from seeds."""
    make = seeded_split if data is None else partial(official_split, data)
    splits = [make(n, r) for n, r in product(settings.n, range(1, settings.replicates + 1))]
    source = {
        "splits": "seeded" if data is None else "official",
        "data": digest(command for split in splits for command in split.train + split.test),
    }
    folder = Run(out, "scan", {**settings.recorded(), **source, "device": workers.device})
    pieces = []
    for reading in settings.readings():
        pieces += _pieces(splits, settings, reading, stack_size(workers.device))
    return folder, sweep(folder, pieces, workers, KEYS)


def train_one(
    out: str | Path, seed: int = 0, device: str = "cpu", n: int = 32, epochs: int = EPOCHS
) -> Run:
    """Train one model on the first seeded split of size n, and keep its weights."""
    folder = Run(out, "train scan", {"n": n, "replicate": 1, "seed": seed, "epochs": epochs})
    split = seeded_split(n, 1)
    assessor = Assessor(split)
    (model,), rngs = training.untrained([split], [seed], device=str(find_device(device)))
    losses = list(tqdm(training.train([model], assessor.train[None], rngs, epochs), total=epochs))
    folder.write(WEIGHTS, translator.weights_file(model))
    folder.write("results.csv", pd.DataFrame([{"loss": losses[-1][0], **assessor.measure(model)}]))
    folder.note(hardware=hardware(device))
    return folder
