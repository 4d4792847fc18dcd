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
best_reading = by_reading.index[-1]
best_reading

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
# We have four sweeps. Two have the paper's 300 models and 30 epochs: 15 seeds on
# each of five splits for each $n$. The **first** is in the reading "xavier, batch,
# shuffled", and the other in the **best** reading. The **long** sweep carries the
# best one's models of $n = 32$ on to 120 epochs, and the **longer** one takes the
# first two of those seeds to 240. The first sweep has no score by beams.

# %%
first = pw.stored("scan")
best = pw.stored("scan-best")
long_run = pw.stored("scan-long")
longer = pw.stored("scan-longer")
sweeps = {"first": first, "best": best, "long": long_run, "longer": longer}
models = pd.concat(sweeps, names=["sweep"]).reset_index("sweep")

columns = ["accuracy", "beam_accuracy", "train_accuracy", "direction", "magnitude"]
groups = models.groupby(["sweep", "n"], sort=False)
table3 = groups[columns].mean().assign(models=groups.size())
table3.round(2)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Draw the figure.
theirs = printed.drop("all").reset_index().astype({"n": int}).assign(sweep="paper")
both = pd.concat([models, theirs]).sort_values("n", kind="stable")
both["jumps"] = "n = " + both.n.astype(str)
COLOURS = {"first": "#7f62c9", "best": "#1f82c0", "best, by beams": "#56B4E9"}
COLOURS |= {"long": "#009E73", "longer": "#E69F00", "paper": "#CC79A7"}
order = {"sweep": [*sweeps, "paper"]}
options = dict(color="sweep", color_discrete_map=COLOURS, category_orders=order)
panels = {
    measure: charts.dots(both, "jumps", measure, **options).update_traces(
        marker_size=6
    )
    for measure in ("accuracy", "direction", "magnitude")
}
show(
    charts.switchable(panels, "Measure"),
    """In both full sweeps, each measure's mean is higher at n = 32 than at n = 4, as
    in the paper. Its Table 3, drawn: one dot for each of our models, and one for
    the paper's mean. The fold has its whole table. Stored.""",
    "table3",
    table=printed.assign(
        **{
            f"r_{measure}": printed[f"r_{measure}"].map("{:.2f}".format)
            + pd.Series(own)
            for measure, own in paper["table3_stars"].items()
        }
    ),
)
say_stored("scan", "scan-best", "scan-long", "scan-longer")

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# Text.
at_32 = table3.xs(32, level="n")
early = best.query("n == 32")


def listed(values):
    return "{:.2f}, {:.2f}, {:.2f} and {:.2f}".format(*values)


say(f"""
At $n$ = 4, 8, 16 and 32 the paper has {listed(printed.accuracy.drop("all"))}. The best
reading falls short at each $n$ by greedy decoding, with {listed(table3.accuracy["best"])}. By
beams it has {listed(table3.beam_accuracy["best"])}: close at the two larger $n$, and too
high at the smaller.

At $n = 32$, those {len(early)} models go from {over_seeds(early.accuracy)} after 30 epochs to
{over_seeds(long_run.accuracy)} after 120, and from {at_32.train_accuracy["best"]:.0%} to
{at_32.train_accuracy["long"]:.0%} of their *training* commands. After 240, {len(longer)} of them get
{over_seeds(longer.accuracy)}. So they go on generalising better long after they have
nearly learnt the training set. We cannot tell whether the authors' numbers came from
beams, or from a recipe that learns faster.
""")

# %% [markdown]
# ## Pooling mixes up consistency with n
#
# In the paper's Fig. 3 and 4, accuracy rises with both measures across all 300 models.
# But accuracy depends on $n$. If consistency does too, the two will correlate even if
# neither affects the other.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Draw the figure.
shades = {
    "n = 4": "#56B4E9",
    "n = 8": "#1f82c0",
    "n = 16": "#7f62c9",
    "n = 32": "#E69F00",
}
options = dict(
    color="n", color_discrete_map=shades, hover_data=["replicate", "seed"]
)
panels = {}
for name in ("best", "first"):
    labelled = sweeps[name].assign(n="n = " + sweeps[name].n.astype(str))
    for measure in ("direction", "magnitude"):
        figure = charts.scatter(labelled, measure, "accuracy", fit=True, **options)
        panels[measure, name] = figure
show(
    charts.switchable(panels, "Measure", "Sweep"),
    """Most of the spread in accuracy lies between the groups. One dot for each of a
    sweep's 300 models, with a line of best fit for each n. Stored.""",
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


print(f"all models together: {best.direction.corr(best.accuracy):.2f}")
print(f"within each n:       {mean_r(best, 'n'):.2f}")
print(f"within each split:   {mean_r(best, ['n', 'replicate']):.2f}")

# %% [markdown]
# We now take each of the paper's correlations in its own way, with intervals, in
# both full sweeps, and by beams too. The last row tries a simpler story: a model
# that has fitted its training set better may be both more accurate and more
# consistent. So it holds the training loss fixed too.


# %%
def with_loss_fixed(rows, x, y):
    """The r of x and y, once each has lost what a line in the loss explains."""
    left = []
    for name in (x, y):
        slope, _ = np.polyfit(rows.loss, rows[name], 1)
        left.append(rows[name] - slope * rows.loss)
    models = len(rows) - 1  # the line uses up one
    return from_r(left[0].corr(left[1]), models)


def within(table, by, measure, how=correlation):
    return mean_of(
        [how(rows, measure, "accuracy") for _, rows in table.groupby(by)]
    )


# %%
by_beams = best.assign(accuracy=best.beam_accuracy)
full = {"first": first, "best": best, "best, by beams": by_beams}
SPLIT = ["n", "replicate"]

r = {}
for m in ("direction", "magnitude"):
    for name, table in full.items():
        r[m, "all", name] = correlation(table, m, "accuracy")
        for n, rows in table.groupby("n"):
            r[m, f"n = {n}", name] = correlation(rows, m, "accuracy")
        r[m, "mean, n ≤ 16", name] = within(table.query("n <= 16"), "n", m)
        r[m, "mean of splits", name] = within(table, SPLIT, m)
        r[m, "and loss fixed", name] = within(table, SPLIT, m, with_loss_fixed)

    for n, value in printed[f"r_{m}"].items():
        label, count = ("all", 300) if n == "all" else (f"n = {n}", 75)
        r[m, label, "paper"] = from_r(value, count)
    harder = [r[m, f"n = {n}", "paper"] for n in (4, 8, 16)]
    r[m, "mean, n ≤ 16", "paper"] = mean_of(harder)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Draw the figure.
keys = pd.MultiIndex.from_tuples(r, names=["measure", "models", "sweep"])
links = pd.DataFrame(r.values(), keys).rename(columns={"value": "r"}).reset_index()
options = dict(color="sweep", color_discrete_map=COLOURS, facet_col="measure")
figure = charts.intervals(links, "r", "models", height=640, **options)
show(
    figure.add_vline(0, line_width=1, line_color="grey"),
    """Within a split, the correlations are smaller, but positive on average.
    Pearson's r between accuracy and consistency, with 95% intervals. The paper's
    values are from its Table 3, with the intervals that its numbers of models
    imply. Stored.""",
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
roads = {name: table.query("n == 32") for name, table in full.items()}
roads |= {"long": long_run, "longer": longer}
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
**The pooled correlations replicate.** Across the best reading's 300 models, accuracy
correlates with direction and magnitude at {pair("all", "best")}. The paper has
{printed.r_direction["all"]:.2f} and {printed.r_magnitude["all"]:.2f}, and our first sweep {pair("all", "first")}.

**With $n$ held fixed, the trend is clear for magnitude, and weak for direction.** Up to
$n = 16$, the means of the three r are {pair("mean, n ≤ 16", "best")} in the best reading, and
{pair("mean, n ≤ 16", "first")} in the first. The paper's are {pair("mean, n ≤ 16", "paper")}. By neither
score do our models match its accuracy at all three $n$, so this is no full test of its
claim.

**Consistency does say a little about which model will generalise.** Among the best
reading's models that saw the same data, r is {pair("mean of splits", "best")}. With the
training loss fixed too, it is {pair("and loss fixed", "best")}.

**We find no reversal.** The paper has {pair("n = 32", "paper")} at $n = 32$. Scored by beams, the
best reading's {len(early)} models are about as accurate, and have
{pair("best, by beams", "all", among=reversal)}. By greedy decoding the evidence is thinner. The long models
are only just within one of the paper's standard deviations of its accuracy. They have
{pair("long", "all", among=reversal)}, and the first of those intervals still covers the
paper's value. The longer ones are as accurate as the paper's, but {len(longer)} models say
little: {pair("longer", "all", among=reversal)}, and direction's r changes sign when the
split is held fixed.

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
    set(pd.concat([best, long_run, longer])[READING].agg(", ".join, axis=1))
    == {best_reading},
    "those sweeps are of the best reading",
)
paper_mean = printed.accuracy["32"]
claim(
    by_reading.accuracy.max() < paper_mean - 0.15
    and (by_reading.beam_accuracy > paper_mean - 0.05).sum() >= 3,
    "only beams come near the paper",
)
for name in ("first", "best"):
    rising = table3.loc[name, ["accuracy", "direction", "magnitude"]]
    claim((rising.iloc[-1] > rising.iloc[0]).all(), "each measure rises with n")
    between = sweeps[name].groupby("n").accuracy.transform("mean")
    claim(between.var() > sweeps[name].accuracy.var() / 2, "n explains the most")
for name in full:
    held = ("all", "mean of splits", "and loss fixed")
    claim(
        all(
            r[m, row, name].low > 0
            for m in ("direction", "magnitude")
            for row in held
        ),
        "a trend is left with the split and the loss fixed",
    )
    weak, clear = (r[m, "mean, n ≤ 16", name] for m in ("direction", "magnitude"))
    claim(
        0 < weak.value < clear.low, "it is clear for magnitude, weak for direction"
    )
    gaps = full[name].query("n <= 16").groupby("n").accuracy.mean().rename(str)
    gaps = (gaps - printed.accuracy).abs()
    claim((gaps > printed.sd[gaps.index]).any(), "none matches at all three n")
    claim(
        all(
            r[m, "mean of splits", name].value < r[m, "all", name].value
            for m in ("direction", "magnitude")
        ),
        "the correlations shrink within splits",
    )
of_best = table3.loc["best"].rename(str)
paper_by_n = printed.accuracy.drop("all")
beams_over = (of_best.beam_accuracy - paper_by_n) / printed.sd.drop("all")
claim(
    (of_best.accuracy < paper_by_n).all(), "greedy decoding falls short at each n"
)
claim(
    (beams_over[["4", "8"]] > 1).all()
    and (beams_over[["16", "32"]].abs() < 1).all(),
    "beams are close at large n, and too high at small n",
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
near = [name for name in roads if paper_mean - accuracies[name] < printed.sd["32"]]
claim(near == ["best, by beams", "long", "longer"], "those are accurate enough")
claim(paper_mean - accuracies["long"] > 0.9 * printed.sd["32"], "one is only just")
claim(
    reversal["direction", "long", "all"].low < printed.r_direction["32"],
    "that interval covers the paper's value",
)
claim(
    all(estimate.high > 0 for estimate in reversal.values())
    and all(estimate.high < 0 for estimate in of_paper.values()),
    "only the paper's intervals lie below zero",
)
claim(first.accuracy.max() < paper_mean, "our best model is under the paper's mean")
