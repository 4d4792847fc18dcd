# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # On SCAN, consistency and accuracy rise together with n
#
# One small task cannot carry a general claim. So in their Appendix A, [Kim and
# Linzen
# (2019)](https://scholar.google.com/scholar?q=%22Compositionality+as+Directional+Consistency+in+Sequential+Neural+Networks%22)
# repeat the analysis on SCAN. [Lake and Baroni
# (2018)](https://arxiv.org/abs/1711.00350) made that task to ask whether a network
# can use a newly learned verb in all the constructions that it knows, and found that
# recurrent networks mostly cannot.
#
# Kim and Linzen report that here too, models with more consistent offsets generalise
# better. The exception is the easiest condition, where the trend reverses.

# %%
import numpy as np
import pandas as pd
import torch

import partwhole as pw
from partwhole.figures import charts, live
from partwhole.figures.notebook import (
    check,
    claim,
    say,
    say_stored,
    show,
    show_source,
)
from partwhole.files.tables import STORED
from partwhole.measures.inference import correlation, from_r, mean_of, over_seeds
from partwhole.measures.words import removals
from partwhole.networks.translator import Noise, Translator, train
from partwhole.scan import grammar, translator

# %% [markdown]
# ## A command means a sequence of actions
#
# SCAN is a small language of 20,910 commands. The meaning of each follows by rule
# from the meanings of its parts.

# %%
show_source(grammar.interpret)

# %% [markdown]
# In the **add-jump split**, a model trains on every command without "jump", on
# "jump" alone, and on just $n$ composed commands with it. It is tested on all the
# other "jump" commands. Anyone who knows "walk twice" and "jump" can "jump twice".
# Can a network?

# %%
split = grammar.seeded_split(n=32, replicate=1)
print(
    f"{len(set(split.train)):,} commands to train on, {len(split.test):,} to test"
)
for command in ("jump twice", "walk after jump left", "jump opposite right"):
    print(f"{command:21}", *grammar.interpret(command.split()))

# %% [markdown]
# ## The model squeezes a command through one vector
#
# One [GRU](04_adjectives.ipynb) reads the words $\mathbf{x}_t$. Its last state, of
# 100 numbers, is the first state of a second GRU, which writes one action $a_t$ at a
# time. That vector is all that the decoder ever learns of the command.
#
# $$
# \begin{aligned}
# \mathbf{h}_t &= \operatorname{GRU}_\text{enc}(\mathbf{x}_t, \mathbf{h}_{t-1}),
# \qquad \mathbf{s}_0 = \mathbf{h}_\text{last} \\
# \mathbf{s}_t &= \operatorname{GRU}_\text{dec}(\mathbf{a}_{t-1}, \mathbf{s}_{t-1}) \\
# P(a_t) &= \operatorname{softmax}(V \mathbf{s}_t)
# \end{aligned}
# $$ (translator)
#
# In training, half of the time the decoder reads the right last action in place of
# its own, which is called **teacher forcing**. **Dropout** zeroes a random tenth of
# each word vector. `Noise` holds those coins and masks.

# %%
show_source(Translator.encode, Translator.forward, Translator.loss, train)

# %% [markdown]
# The full task takes about a minute for each model. To see the loop work, we give a
# new model just the commands of up to three actions and three words.

# %%
meanings = grammar.commands()
easy = [c for c in meanings if max(len(c.split()), len(meanings[c].split())) <= 3]
source = translator.source_tokens(easy)  # [command, position]
targets = translator.target_tokens(easy)  # [command, step]

torch.manual_seed(0)
sizes = len(translator.SOURCE), len(translator.TARGET)
small = Translator(*sizes, np.random.default_rng(0), normal_embeddings=True)
losses = train(
    small, [(source, targets, Noise.draw(source, targets)) for _ in range(100)]
)

said = translator.translate(small, easy)
learned = np.mean([answer == meanings[c] for c, answer in zip(easy, said)])
print(
    f"loss {losses[0]:.2f} to {losses[-1]:.2f}; {learned:.0%} of {len(easy)} right"
)

# %% [markdown]
# ## It gets most new commands wrong
#
# Now we load a model that was trained on our split for the paper's 30 epochs. It
# runs in your browser, too.

# %%
model = translator.load_translator(STORED / "translator" / "translator.safetensors")

tested = pd.DataFrame({"command": split.test})
tested["said"] = translator.translate(model, split.test)
tested["meant"] = tested.command.map(meanings)
right = tested.said == tested.meant
print(f"{right.mean():.0%} of the held-out commands are exactly right")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Draw the live figure.
by_length = tested.assign(length=tested.meant.str.len()).sort_values("length")
shortest = (
    by_length[by_length.meant.str.count(" ") >= 5].groupby(right).command.first()
)
examples = ["walk around left", shortest[True], shortest[False]]
vocabularies = translator.SOURCE, translator.TARGET
show(
    live.command(model, *vocabularies, split.train, examples),
    """Give a command. The model's actions are drawn as a path, beside the right one.
    The examples are a command that it trained on, a new one that it gets right, and
    a new one that it gets wrong.""",
    "give-a-command",
)
say_stored("translator")

# %% [markdown]
# Is it only the new verb that it fails on? We forgive every wrong verb, and count
# again.

# %%
plans = tested[["said", "meant"]].replace("WALK|LOOK|RUN|JUMP", "VERB", regex=True)
right_plan = plans.said == plans.meant
print(f"{right_plan.mean():.0%} have the right turns and the right number of steps")

# %% [markdown]
# ## A modifier's offsets are only partly aligned
#
# In place of adjectives we take the six **modifiers**: twice, thrice, opposite,
# around, left and right. The paper does not list its own. We remove every
# occurrence of the word from a test command, and subtract the encoder's two last
# states. Here is "twice", by hand.

# %%
with_twice = [c for c in split.test if "twice" in c.split()]
without = [c.replace(" twice", "") for c in with_twice]
with torch.no_grad():
    ends = [
        model.encode(translator.source_tokens(c)) for c in (with_twice, without)
    ]
twice = pw.offset_consistency(ends[0] - ends[1])
print(f"direction {twice.direction:.2f}, magnitude {twice.magnitude:.2f}")

# %% [markdown]
# The package does the same for all six. Removing "left" can leave "jump around",
# which is not SCAN, so some offsets start from input that the encoder has never seen.

# %%
found = removals(split.test, grammar.MODIFIERS)
encodings = translator.encode(model, translator.source_tokens(found.sentences))
words = found.measure(encodings).set_index("word")
words[["direction", "magnitude"]].round(2).T

# %% [markdown]
# These are far from the 1 and 0 of a constant offset, and they must be: "twice" after
# "walk" and after "run left" call for different actions. A model's score is their mean.
#
# ## Beams, or longer training, come near the paper's accuracy
#
# The paper's models get 0.48 at $n = 32$. Our first sweep got far less, so we treat
# what it leaves unsaid as [readings](../book/glossary.md#reading), and run all eight
# combinations of three choices:
#
# - word vectors start small (Xavier's range), or **normal**, about 8 times larger;
# - dropout draws one mask for a whole **batch**, or one for each **token**;
# - a batch holds **shuffled** commands, or commands of like **length**.
#
# There is also a choice of score. The paper's toolkit, AllenNLP, can count an answer
# as right if it is any of the five likeliest that a **beam search** finds.

# %%
READING = ["embeddings", "masks", "batches"]
grid = pw.stored("scan-readings")
grid["reading"] = grid[READING].agg(", ".join, axis=1)

scores = ["accuracy", "beam_accuracy", "train_accuracy"]
by_reading = grid.groupby("reading")[scores].mean().sort_values("accuracy")
best = by_reading.index[-1]
best

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Draw the figure.
paper = pw.paper("kim2019")
printed = pd.DataFrame(paper["table3"]).set_index("n")
names = {"accuracy": "greedy", "beam_accuracy": "any of 5 beams"}
long = grid.rename(columns=names).melt(
    ["reading", "replicate"], list(names.values()), "scored", "accuracy"
)
order = {"reading": list(by_reading.index)}
options = dict(color="scored", hover_data=["replicate"], category_orders=order)
figure = charts.dots(long, "accuracy", "reading", height=440, **options)
show(
    figure.add_vline(printed.accuracy["32"], line_dash="dot", line_color="#8c8c8c"),
    """No reading comes near the paper by greedy decoding, and several do by beams.
    One model for each of the five official splits of n = 32, after 30 epochs. The
    dotted line is the paper's mean. Stored.""",
    "scan-readings",
    table=by_reading,
)
say_stored("scan-readings")

# %% [markdown]
# In these commands, `SCAN` is a clone of `github.com/brendenlake/SCAN`, which holds
# the official splits.
#
# We have three sweeps. The **first** has the paper's 300 models: 15 seeds on each of
# five splits for each $n$, in the reading "xavier, batch, shuffled". The other two
# are of the best reading at $n = 32$, and train for longer than the paper's 30
# epochs. The **long** one trains for 120, and the **longer** one takes the first two
# of those seeds to 240.

# %%
first = pw.stored("scan")
long_run = pw.stored("scan-long")
early = pw.stored("scan-long", "epoch_30")  # the same models, at the paper's length
longer = pw.stored("scan-longer")
sweeps = {"first": first, "long": long_run, "longer": longer}
models = pd.concat(sweeps, names=["sweep"]).reset_index("sweep")

columns = ["accuracy", "train_accuracy", "direction", "magnitude"]
groups = models.groupby(["sweep", "n"], sort=False)
table3 = groups[columns].mean().assign(models=groups.size())
table3.round(2)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Draw the figure.
theirs = printed.drop("all").reset_index().astype({"n": int}).assign(sweep="paper")
both = pd.concat([models, theirs]).sort_values("n", kind="stable")
both["jumps"] = "n = " + both.n.astype(str)
COLOURS = dict(
    zip([*sweeps, "paper"], ["#7f62c9", "#009E73", "#E69F00", "#CC79A7"])
)
options = dict(color="sweep", color_discrete_map=COLOURS)
panels = {
    measure: charts.dots(both, "jumps", measure, **options).update_traces(
        marker_size=6
    )
    for measure in ("accuracy", "direction", "magnitude")
}
show(
    charts.switchable(panels, "Measure"),
    """In the first sweep, each measure is higher at n = 32 than at n = 4, as in the
    paper. Its Table 3, drawn: one dot for each of our models, and one for the
    paper's mean. The fold has its whole table. Stored.""",
    "table3",
    table=printed.assign(
        **{
            f"r_{measure}": printed[f"r_{measure}"].map("{:.2f}".format)
            + pd.Series(own)
            for measure, own in paper["table3_stars"].items()
        }
    ),
)
say_stored("scan", "scan-long", "scan-longer")

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# Text.
at_32 = table3.xs(32, level="n")
say(f"""
At $n = 32$ the first sweep gets {at_32.accuracy["first"]:.2f}, with only
{at_32.train_accuracy["first"]:.0%} of its *training* commands right. The long sweep's
{len(long_run)} models get {over_seeds(early.accuracy)} after 30 epochs, and
{over_seeds(long_run.accuracy)} after 120, with {at_32.train_accuracy["long"]:.0%} in
training. After 240, {len(longer)} models get {over_seeds(longer.accuracy)}. So they go
on generalising better long after they have nearly learnt the training set. But counting
any of five beams gives {early.beam_accuracy.mean():.2f} after just 30. We cannot tell
whether the authors' {printed.accuracy["32"]:.2f} came from such a score, or from a
recipe that learns faster.
""")

# %% [markdown]
# ## Pooling mixes up consistency with n
#
# In the paper's Fig. 3 and 4, accuracy rises with both measures across all 300 models.
# But accuracy depends on $n$. If consistency does too, the two will correlate even if
# neither affects the other.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Draw the figure.
labelled = first.assign(n="n = " + first.n.astype(str))
shades = dict(
    zip(labelled.n.unique(), ["#56B4E9", "#1f82c0", "#7f62c9", "#E69F00"])
)
options = dict(
    color="n", color_discrete_map=shades, hover_data=["replicate", "seed"]
)
panels = {
    measure: charts.scatter(labelled, measure, "accuracy", fit=True, **options)
    for measure in ("direction", "magnitude")
}
show(
    charts.switchable(panels, "Measure"),
    """Most of the spread in accuracy lies between the groups. One dot for each of the
    first sweep's 300 models, with a line of best fit for each n. Stored.""",
    "scan-scatter",
)

# %% [markdown]
# The paper sees this, and looks at each $n$ alone. But the same trouble returns one
# level down: the 75 models of one $n$ come from only five splits, and some splits are
# easier than others. So we also correlate within each split, where models differ in
# nothing but their seed. Each group counts equally in these means.


# %%
def mean_r(table, by, measure="direction"):
    each = [rows[measure].corr(rows.accuracy) for _, rows in table.groupby(by)]
    return np.mean(each)


print(f"all models together: {first.direction.corr(first.accuracy):.2f}")
print(f"within each n:       {mean_r(first, 'n'):.2f}")
print(f"within each split:   {mean_r(first, ['n', 'replicate']):.2f}")

# %% [markdown]
# We now take each of the paper's correlations in its own way, with intervals.


# %%
def within(table, by, measure):
    groups = table.groupby(by)
    return mean_of([correlation(rows, measure, "accuracy") for _, rows in groups])


r = {}
for m in ("direction", "magnitude"):
    r[m, "all", "first"] = correlation(first, m, "accuracy")
    for n, rows in first.groupby("n"):
        r[m, f"n = {n}", "first"] = correlation(rows, m, "accuracy")
    r[m, "mean, n ≤ 16", "first"] = within(first.query("n <= 16"), "n", m)
    r[m, "mean of splits", "first"] = within(first, ["n", "replicate"], m)

    for n, value in printed[f"r_{m}"].items():
        label, count = ("all", 300) if n == "all" else (f"n = {n}", 75)
        r[m, label, "paper"] = from_r(value, count)
    harder = [r[m, f"n = {n}", "paper"] for n in (4, 8, 16)]
    r[m, "mean, n ≤ 16", "paper"] = mean_of(harder)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Draw the figure.
keys = pd.MultiIndex.from_tuples(r, names=["measure", "models", "sweep"])
links = pd.DataFrame(r.values(), keys).rename(columns={"value": "r"}).reset_index()
rows = [
    "all",
    *(f"n = {n}" for n in (4, 8, 16, 32)),
    "mean, n ≤ 16",
    "mean of splits",
]
links = links.sort_values(
    "models", key=lambda names: names.map(rows.index), kind="stable"
)
options = dict(color="sweep", color_discrete_map=COLOURS, facet_col="measure")
figure = charts.intervals(links, "r", "models", height=480, **options)
show(
    figure.add_vline(0, line_width=1, line_color="grey"),
    """The pooled correlations shrink once n or the split is held fixed. Pearson's r
    between accuracy and consistency, with 95% intervals. The paper's values are
    from its Table 3, with the intervals that its numbers of models imply.
    Stored.""",
    "scan-correlations",
    table=links,
)

# %% [markdown]
# ## The reversal does not appear
#
# At $n = 32$ the paper finds that the *less* consistent models do better. It suggests
# that once training covers enough "jump" commands, it pays to tune each word to its
# context. If so, the reversal needs accurate models, and the best of our first sweep
# is under the paper's mean. So we look again along both roads to higher accuracy:
# training for longer, and scoring by beams. We also take out each split's means, in
# case an easy split just happens to have less consistent offsets.

# %%
roads = {
    "first": first.query("n == 32"),
    "long, at epoch 30": early,
    "the same, by beams": early.assign(accuracy=early.beam_accuracy),
    "long": long_run,
    "longer": longer,
}
reversal = {}
for name, table in roads.items():
    for m in ("direction", "magnitude"):
        reversal[m, name, "all"] = correlation(table, m, "accuracy")
        reversal[m, name, "split fixed"] = correlation(
            table, m, "accuracy", "replicate"
        )

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Draw the figure.
accuracies = {name: table.accuracy.mean() for name, table in roads.items()}
accuracies["paper"] = printed.accuracy["32"]
of_paper = {
    (m, "paper", "all"): r[m, "n = 32", "paper"] for m in ("direction", "magnitude")
}
drawn = reversal | of_paper
keys = pd.MultiIndex.from_tuples(drawn, names=["measure", "sweep", "models"])
turns = pd.DataFrame(drawn.values(), keys).rename(columns={"value": "r"})
turns = turns.reset_index()
turns["sweep"] = [f"{name} ({accuracies[name]:.2f})" for name in turns.sweep]
shades = {"all": "#1f82c0", "split fixed": "#8c8c8c"}
options = dict(color="models", color_discrete_map=shades, facet_col="measure")
figure = charts.intervals(turns, "r", "sweep", height=440, **options)
show(
    figure.add_vline(0, line_width=1, line_color="grey"),
    """Only the paper's intervals lie below zero. Pearson's r between accuracy and
    consistency at n = 32, with 95% intervals. Each row's mean accuracy is in
    brackets. The four middle rows share models. Stored.""",
    "scan-reversal",
    table=turns,
)

# %% [markdown]
# ## Verdict


# %% jupyter={"source_hidden": true} tags=["remove-input"]
# Text.
def pair(*key, among=r):
    return " and ".join(f"{among[(m, *key)]}" for m in ("direction", "magnitude"))


longer_early = pw.stored("scan-longer", "epoch_30")
say(f"""
**The pooled correlations replicate.** Across the first sweep, accuracy correlates with
direction and magnitude at {pair("all", "first")}. The paper has
{printed.r_direction["all"]:.2f} and {printed.r_magnitude["all"]:.2f}.

**Up to $n = 16$, a weaker trend is left with $n$ held fixed.** The means of the three r
are {pair("mean, n ≤ 16", "first")}, where the paper's are
{pair("mean, n ≤ 16", "paper")}. Within single splits, ours are
{pair("mean of splits", "first")}. So even among models that saw the same data,
consistency says a little about which will generalise. These models are less accurate
than the paper's, so that is support for its claim, and not a test of it.

**We find no reversal, though the evidence is thin.** The paper has
{pair("n = 32", "paper")} at $n = 32$. Our {len(long_run)} long models have
{pair("long", "all", among=reversal)}, though they are still less accurate than the paper's. Scored by beams
at epoch 30 they are about as accurate, and have {pair("the same, by beams", "all", among=reversal)}. The longer sweep is
accurate enough too, but its {len(longer)} models say little: {pair("longer", "all", among=reversal)},
and direction's r changes sign when the split is held fixed. By greedy decoding, our
intervals for the long models' direction and the longer ones' magnitude still cover the
paper's value.

Consistency and accuracy do part as training goes on: from epoch 30 to 240, the
longer models' direction falls from {longer_early.direction.mean():.2f} to {longer.direction.mean():.2f} while
their accuracy rises. But the paper compares models of one age.

[The controls](07_controls.ipynb) show how consistency changes as these models
train, and [the departures](../book/departures.md#scan) list our choices.
""")

# %% [markdown]
# ## Exercises
#
# **1. Could constant offsets solve SCAN?** If every word added a constant vector,
# commands with the same words would get the same vector. Return the share of
# commands for which that is fatal: some other command has the same words, in another
# order, and means something else.


# %% tags=["exercise"]
def share_confused(meanings):  # {command: actions} -> a share from 0 to 1
    ...  # your code


# %%
def counts_the_clashes(function):
    toy = {"a b": "1", "b a": "2", "c d": "3", "d c": "3", "a a b": "4"}
    print(f"in SCAN: {function(meanings):.0%}")
    return np.isclose(function(toy), 2 / 5)


check(share_confused, counts_the_clashes)


# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution (click to open)
def share_confused_solved(meanings):
    actions = pd.Series(meanings)
    bags = [" ".join(sorted(command.split())) for command in meanings]
    return (actions.groupby(bags).transform("nunique") > 1).mean()


# Nearly all. So a direction of 1, which solves the adjectives, would ruin SCAN.
assert counts_the_clashes(share_confused_solved)
assert share_confused_solved(meanings) > 0.95

# %% [markdown]
# **2. Make a correlation from nothing.** Shuffle the first sweep's directions among
# the models of each $n$, and return the new column. No model then has its own
# direction. How much of the pooled r is left?


# %% tags=["exercise"]
def shuffled_within_n(table, rng):  # -> a Series like table.direction
    ...  # your code


# %%
def keeps_only_n(function):
    rng = np.random.default_rng(0)
    draws = [first.assign(direction=function(first, rng)) for _ in range(20)]
    pooled = np.mean([draw.direction.corr(draw.accuracy) for draw in draws])
    print(f"pooled r after shuffling: {pooled:.2f}")
    return (
        pooled > 0.25 and abs(np.mean([mean_r(draw, "n") for draw in draws])) < 0.05
    )


check(shuffled_within_n, keeps_only_n)


# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution (click to open)
def shuffled_within_n_solved(table, rng):
    return table.groupby("n").direction.transform(rng.permutation)


# Most of it: the pooled r mainly says that both rise with n.
assert keeps_only_n(shuffled_within_n_solved)

# %% jupyter={"source_hidden": true} tags=["remove-input", "remove-output"]
# Check the text against the results.
claim(learned > 0.8, "the small model learns its commands")
claim(0 < right.mean() < 0.5, "the model gets most new commands wrong")
claim(
    translator.translate(model, examples[:1]) == [meanings[examples[0]]],
    "it gets the first example right",
)
claim(abs(twice.direction - words.direction["twice"]) < 1e-4, "the package agrees")
claim(words.direction.between(0.1, 0.8).all(), "offsets are only partly aligned")
claim(
    (pd.concat([long_run, longer])[READING].agg(", ".join, axis=1) == best).all(),
    "the long sweeps are of the best reading",
)
paper_mean = printed.accuracy["32"]
claim(
    by_reading.accuracy.max() < paper_mean - 0.15
    and (by_reading.beam_accuracy > paper_mean - 0.05).sum() >= 3,
    "only beams come near the paper",
)
rising = table3.loc["first", ["accuracy", "direction", "magnitude"]]
claim((rising.iloc[-1] > rising.iloc[0]).all(), "each measure rises with n")
for m in ("direction", "magnitude"):
    pooled = r[m, "all", "first"]
    held = [r[m, name, "first"] for name in ("mean, n ≤ 16", "mean of splits")]
    claim(
        all(e.low > 0 and e.value < pooled.value for e in held),
        f"a weaker trend is left for {m}",
    )
claim(
    early.accuracy.mean() < long_run.accuracy.mean() < longer.accuracy.mean()
    and early.train_accuracy.mean() > 0.9,
    "they go on generalising better",
)
claim(
    (longer.direction < longer_early.direction).all()
    and (longer.accuracy > longer_early.accuracy).all(),
    "direction falls while accuracy rises",
)
claim(
    reversal["direction", "longer", "all"].value
    * reversal["direction", "longer", "split fixed"].value
    < 0,
    "it changes sign",
)
claim(
    all(
        reversal[m, name, "all"].low < printed[f"r_{m}"]["32"]
        for m, name in [("direction", "long"), ("magnitude", "longer")]
    ),
    "those intervals cover the paper's value",
)
near = [name for name in roads if paper_mean - accuracies[name] < printed.sd["32"]]
claim(near == ["the same, by beams", "longer"], "those two are accurate enough")
claim(
    all(estimate.high > 0 for estimate in reversal.values())
    and all(estimate.high < 0 for estimate in of_paper.values()),
    "only the paper's intervals lie below zero",
)
claim(first.accuracy.max() < paper_mean, "our best model is under the paper's mean")
