# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Why would a word be an offset?
#
# GRUs have parallel offsets and generalise, and SRNs do neither. [Kim and Linzen
# (2019)](https://scholar.google.com/scholar?q=%22Compositionality+as+Directional+Consistency+in+Sequential+Neural+Networks%22)
# suspect a gate that forgets, and suggest that pushing a network towards parallel
# offsets might make it generalise. They test neither idea. But [the adjectives
# chapter](04_adjectives.ipynb) left a clue against the first: the offsets are
# parallel before any training. So is it the gates, or is it where training starts?

# %%
import numpy as np
import pandas as pd
import torch

import partwhole as pw
from partwhole.adjectives import penalties, training
from partwhole.adjectives.results import stored_name, stored_readings
from partwhole.adjectives.settings import READINGS
from partwhole.adjectives.task import Task
from partwhole.figures import charts
from partwhole.figures.notebook import (
    check,
    claim,
    say,
    say_stored,
    show,
    show_source,
)
from partwhole.measures import tensor_products
from partwhole.measures.inference import correlation, difference, over_seeds
from partwhole.networks.classifier import Classifier, train_epoch
from partwhole.networks.recurrent import rotation

# %% [markdown]
# ## One line makes an SRN generalise
#
# An SRN computes $\mathbf{h}' = \tanh(W\mathbf{x} + U\mathbf{h})$, and $U$ usually
# starts as small random numbers. [Le, Jaitly and Hinton
# (2015)](https://arxiv.org/abs/1504.00941) started it as the identity matrix, to
# help networks of rectified units remember across long gaps. We borrow that
# **identity start**, and try it in "bare", the reading in which SRNs do worst.

# %%
HIDDEN = 32
task = Task("bare")
lessons = task.examples("train")
pairs, labels = task.examples("generalisation")

accuracy = {}
for start in ("usual", "identity"):
    model = Classifier("srn", len(task.words.vocabulary), HIDDEN, seed=0)
    if start == "identity":
        model.cell.weight_hh.data = 0.9 * torch.eye(HIDDEN)  # the one line
    train_epoch(model, *lessons)
    accuracy[start] = (model(pairs).argmax(dim=1) == labels).float().mean().item()
    print(f"{start:8} start: generalisation accuracy {accuracy[start]:.2f}")

# %% [markdown]
# The equations, the data, the other weights and the order of training are all the
# same. Why should the start matter so much?
#
# ## In a linear network, the offset can be written down
#
# With small weights, any cell is nearly linear: $\mathbf{h}' \approx U\mathbf{h} +
# \mathbf{u}$, where $\mathbf{u}$ is what the word alone would give. Say that the
# state is $\mathbf{p}$ just before our word, and that $k$ words follow. With the
# word, the state becomes $U\mathbf{p} + \mathbf{u}$. Without it, it stays
# $\mathbf{p}$. Each later word multiplies both by $U$, and adds the same to both. So
#
# $$
# \text{offset} = U^k \big(\mathbf{u} + (U - I)\,\mathbf{p}\big)
# $$ (linear-offset)
#
# The rest of the sentence gets in by two doors: $\mathbf{p}$, and $k$. If $U = I$,
# both are shut, and the offset is exactly $\mathbf{u}$. If $U$ turns vectors, then
# "former" points one way in "former lawyer" and another in "former American lawyer".
#
# An untrained GRU has gates near one half. It keeps half of its state at each word,
# so its $U$ is $I/2$ plus a little noise. On this account, it is an identity start
# in disguise. To test that, we compute the formula for untrained networks, taking
# $U$ as the cell's derivative at zero.


# %%
@torch.no_grad()
def predicted_offsets(model, sentences, word):
    zero = torch.zeros(HIDDEN)
    no_word = torch.zeros(model.embedding.embedding_dim)
    U = torch.func.jacrev(lambda h: model.cell(no_word, h))(zero)
    u = dict(zip(task.words.vocabulary, model.cell(model.embedding.weight, zero)))

    offsets = []
    for sentence in sentences:
        before, after = (part.split() for part in sentence.split(f" {word} "))
        p = zero
        for earlier in before:
            p = U @ p + u[earlier]
        offsets.append(U.matrix_power(len(after)) @ (u[word] + U @ p - p))
    return torch.stack(offsets).numpy()


# %% [markdown]
# We set it against the true offsets of "former", in 100 sentences, for five seeds
# of each kind. The **orthogonal start** is the control for the identity start:
# $U$ is 0.9 times a random rotation, so it keeps the state just as long, but turns it.

# %%
CELLS = ["gru", "srn", "srn-identity", "srn-orthogonal"]
found = task.removals("generalisation", ["former"])
chosen = np.random.default_rng(0).choice(found.rows["former"], 100, False, axis=1)
with_word, without = ([found.sentences[row] for row in rows] for rows in chosen)

rows = []
for cell in CELLS:
    for seed, model in enumerate(training.untrained(task, cell, HIDDEN, range(5))):
        ends = [model.encode(task.tokenise(side)) for side in (with_word, without)]
        true = (ends[0] - ends[1]).detach()
        predicted = torch.from_numpy(predicted_offsets(model, with_word, "former"))
        row = {"cell": cell, "seed": seed}
        row["true"] = pw.offset_consistency(true).direction
        row["predicted"] = pw.offset_consistency(predicted).direction
        row["cosine"] = torch.cosine_similarity(true, predicted).mean().item()
        rows.append(row)
theory = pd.DataFrame(rows)
by_theory = theory.groupby("cell")[["predicted", "true", "cosine"]].mean()
by_theory.round(2)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# Text.
miss = (by_theory.predicted - by_theory["true"]).abs()
say(f"""
With nothing fitted, the formula gives the direction consistency to within
{miss.drop("srn-identity").max():.2f} for three of the four, and each offset itself with
a mean cosine of {by_theory.cosine.drop("srn-identity").min():.2f} or more. It is
{miss["srn-identity"]:.2f} too high for the identity start, probably because its state builds
up until the tanh bends it. So the contrast between untrained cells needs no gate at work.
""")

# %% [markdown]
# ## An identity start does most of what the gates do
#
# One seed is an anecdote, so we ran the paper's whole grid for both starts, in all
# four [readings](../book/glossary.md#reading). In the slow both-ways reading we
# stopped at hidden size 64, and here cut the other cells to match. Each interval is
# over the ten seeds, after taking each seed's mean over the sizes.


# %%
def by_seed(table, conditions, measure="accuracy"):
    """Each condition's mean, with a 95% interval over seeds."""
    means = table.groupby([*conditions, "seed"], sort=False)[measure].mean()
    groups = means.groupby(conditions, sort=False)
    estimates = {key: over_seeds(rows) for key, rows in groups}
    return pd.Series(estimates).rename_axis(conditions)


grid = pd.concat([stored_readings(), stored_readings("starts")], ignore_index=True)
grid = grid.query("reading != 'both-ways' or hidden <= 64")
starts = grid.pivot_table("accuracy", "reading", "cell", sort=False)[CELLS]
starts.round(2)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Draw the figure.
LABELS = {"accuracy": "generalisation accuracy"}
LABELS["untrained_direction"] = "direction before training"
options = dict(
    color="cell", hover_data=["hidden", "seed"], labels=LABELS, height=460
)
figure = charts.dots(
    grid, "accuracy", "reading", category_orders={"cell": CELLS}, **options
)
show(
    figure.update_traces(marker_size=5),
    """In three readings of four, an SRN generalises far better from the identity than
    from a rotation. One dot
    for each model. Stored.""",
    "starts",
    table=by_seed(grid, ["reading", "cell"]).to_frame("accuracy"),
)
say_stored(*(stored_name("starts", reading) for reading in READINGS))

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# Text.
by_size = grid.pivot_table("accuracy", ["reading", "hidden"], "cell")
behind = starts["gru"] - starts["srn-identity"]
say(f"""
In three readings the identity start comes within {behind.drop("both-ways").abs().max():.2f}
of the GRU, with no gates at all. A rotation of the same size does no better than the usual
start, so keeping the state is not enough if it is turned.

There are two limits. In the both-ways reading, which no model can learn perfectly, the
identity start has {starts["srn-identity"]["both-ways"]:.2f}, hardly above the usual SRN's
{starts.srn["both-ways"]:.2f}, and the GRU keeps its lead at {starts.gru["both-ways"]:.2f}.
And it suits small networks best. In "bare" it has {by_size["srn-identity"]["bare", 16]:.2f}
at hidden size 16, but {by_size["srn-identity"]["bare", 512]:.2f} at 512, where the GRU has
{by_size.gru["bare", 512]:.2f}.
""")

# %% [markdown]
# ## Turning the start, by steps, undoes it
#
# The paper could only correlate consistency with accuracy. We can now set it. A
# random rotation turns each of several planes by some angle. We take a share of each
# angle, the **turn**: 0 gives the identity, and 1 the whole rotation.

# %%
show_source(rotation)

# %% [markdown]
# We crossed six turns with four **scales** of the matrix, at hidden size 32, with ten
# seeds each. Every one of these models learns the development set.

# %%
dose = stored_readings("dose")
bare = dose[dose.reading == "bare"]
response = bare.pivot_table("accuracy", "scale", "turn")
before = bare.pivot_table("untrained_direction", "scale", "turn")
response.round(2)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Draw the figure.
options = dict(color="turn", facet_col="scaled", facet_col_wrap=2, height=480)
options |= dict(hover_data=["seed"], labels=LABELS | {"accuracy": "accuracy"})
named = dose.assign(scaled="scale " + dose.scale.astype(str))
panels = {
    reading: charts.scatter(rows, "untrained_direction", "accuracy", **options)
    for reading, rows in named.groupby("reading")
}
show(
    charts.switchable(panels, "Reading", first="bare"),
    """At each scale, a start with more parallel offsets leads to better generalisation.
    One dot for each model, coloured by its turn. Stored.""",
    "dose",
    table=by_seed(dose, ["reading", "scale", "turn"]).to_frame("accuracy"),
)
say_stored("dose", "dose-bare")

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# Text.
link = {
    given: correlation(bare, "untrained_direction", "accuracy", given)
    for given in ("scale", "turn")
}
say(f"""
In the reading "bare", with the scale held fixed, direction before training and accuracy
after it correlate at {link["scale"]}. It takes very little turning: at scale 0.9, a turn
of 0.2 lowers the direction only from {before[0.0][0.9]:.2f} to {before[0.2][0.9]:.2f},
but the accuracy from {response[0.0][0.9]:.2f} to {response[0.2][0.9]:.2f}.

**But direction is not the whole cause.** With the turn held fixed instead, r is
{link["turn"]}. An identity of scale 0.3 starts with a direction of
{before[0.0][0.3]:.2f}, and ends at an accuracy of {response[0.0][0.3]:.2f}. One of scale
1.2 starts lower, at {before[0.0][1.2]:.2f}, and ends at {response[0.0][1.2]:.2f}. The
formula suggests why. A small $U$ leaves the offsets parallel, but shrinks them by its
scale at each later word. The start must *keep* the state, as well as not turn it.
""")

# %% [markdown]
# ## A GRU that starts by overwriting fails like an SRN
#
# Now the reverse. We leave a GRU all its gates, but start its update gate with a
# negative bias, so that at first it keeps little of its state. It is free to learn
# otherwise. For comparison we also take each gate out altogether: no reset gate means
# $\mathbf{r} = 1$, and no update gate $\mathbf{z} = 0$.

# %%
overwriting = stored_readings("overwriting")
biases = overwriting.update_bias.map("GRU, bias {:g}".format)
gates = stored_readings("gates").query("cell.str.contains('-no-')")
usual = grid.query("hidden in (16, 64) and cell in ('gru', 'srn')")

changed = overwriting.assign(cell=biases)[overwriting.update_bias < 0]
variants = pd.concat([usual, changed, gates]).query("reading != 'both-ways'")
measures = ["untrained_direction", "direction", "accuracy"]
by_variant = variants.groupby(["reading", "cell"])[measures].mean()
by_variant.loc["bare"].round(2)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Draw the figure.
order = ["gru", *biases.unique()[-2::-1], "gru-no-reset", "gru-no-update", "srn"]
ordered = variants.sort_values("cell", key=lambda cells: cells.map(order.index))
options = dict(
    color="reading", hover_data=["hidden", "seed"], labels=LABELS, height=440
)
show(
    charts.dots(ordered, "accuracy", "cell", **options).update_traces(
        marker_size=6
    ),
    """The more a GRU overwrites at the start, the more it generalises like an SRN. One
    dot for each of 10 seeds at hidden sizes 16 and 64. The biases were run in the
    readings one-way and bare, and the missing gates in one-way and none. Stored.""",
    "overwriting",
    table=by_variant.assign(accuracy=by_seed(variants, ["reading", "cell"])),
)
say_stored("overwriting", "overwriting-bare", "gates", "gates-none")

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# Text.
ends = by_variant.accuracy
say(f"""
In the reading "bare", a bias of −4 takes the GRU from {ends["bare", "gru"]:.2f} to
{ends["bare", "GRU, bias -4"]:.2f}, where the SRN has {ends["bare", "srn"]:.2f}. So having
gates is not enough, and the paper's guess is the wrong way round: what helps is a gate
that *keeps*. A start that far out also makes the gate slow to learn, and this test cannot
tell those two effects apart.

Gates can still help in another way. In the reading "none", a GRU with only its reset gate
reaches {ends["none", "gru-no-update"]:.2f} against the SRN's {ends["none", "srn"]:.2f},
with offsets that are no more parallel ({by_variant.direction["none", "gru-no-update"]:.2f}
against {by_variant.direction["none", "srn"]:.2f}).
""")

# %% [markdown]
# ## A penalty helps, whichever words it is on
#
# The paper's other idea is to push the geometry during training. At each step we draw
# one word and four *training* sentences that have it, and add to an ordinary SRN's loss:
#
# $$
# \text{loss} = \text{cross-entropy} + \lambda\,(1 - \text{direction})
# $$ (penalty)

# %%
show_source(penalties.inconsistency)

# %% [markdown]
# The penalty sees no label and no unseen sequence. If it works by lining up "former",
# it should fail when it is put on other words. So there are placebos: on the nouns, on
# the subsective adjectives alone, and on the mere size of the state. We fixed $\lambda$
# at 0.1 and 1 beforehand, and report both.

# %%
original = stored_readings("penalty").assign(penalise="adjectives")
penalised = pd.concat([original, stored_readings("placebos")], ignore_index=True)
penalised.loc[penalised.penalty == 0, "penalise"] = "nothing"

strongest = penalised.query("reading == 'none' and penalty != 0.1")
by_target = strongest.groupby("penalise")[["direction", "accuracy"]].mean()
by_target.round(2).T

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Draw the figure.
named = penalised.assign(weight="λ = " + penalised.penalty.map("{:g}".format))
options = dict(
    color="weight", hover_data=["hidden", "seed"], labels=LABELS, height=420
)
panels = {
    reading: charts.dots(rows, "accuracy", "penalise", **options).update_traces(
        marker_size=6
    )
    for reading, rows in named.sort_values("penalty", kind="stable").groupby(
        "reading"
    )
}
show(
    charts.switchable(panels, "Reading", first="none"),
    """Lining up any kind of word helps, and shrinking the state helps less. Each
    row is what the penalty was put on. One dot for each of 10 seeds at hidden sizes 16
    and 64. Stored.""",
    "penalty",
    table=by_seed(penalised, ["reading", "penalise", "penalty"]).to_frame(
        "accuracy"
    ),
)
say_stored("penalty", "penalty-none", "placebos", "placebos-none")

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# Text.
gain, lined_up = by_target.accuracy, by_target.direction
say(f"""
The placebos on words work too. In the reading "none", accuracy goes from
{gain["nothing"]:.2f} to {gain["adjectives"]:.2f} with the penalty on adjectives, and to
{gain["nouns"]:.2f} with it on nouns, on which no label depends. That lines up the
*adjectives'* offsets as well, from {lined_up["nothing"]:.2f} to {lined_up["nouns"]:.2f}.
So the penalty does not teach the network about "former". It fits the formula better to say
that it acts on $U$, which all words share.
""")

# %% [markdown]
# ## Parallel offsets go with being nearer a bag of words
#
# The paper's Appendix B ties offsets to **tensor-product representations**, which
# [McCoy et al. (2019)](https://arxiv.org/abs/1812.08718) found inside recurrent
# networks. Each word has a **filler** vector $\mathbf{f}$, each place a **role**
# vector $\mathbf{r}$, and a sentence is the sum of their outer products:
#
# $$
# \mathbf{h} = \sum_i \mathbf{f}_{\text{word}(i)} \otimes \mathbf{r}_{\text{role}(i)}
# $$ (tensor-product)
#
# Removing a word removes one term, but only if no other word changes its role. With
# one role for all, the encoder is a bag of words. For three schemes of roles, we fit
# the best such sum to trained networks, and score it on held-out sentences.

# %%
sentences = task.removals("generalisation", task.words.adjectives).sentences[::3]
held_out = np.random.default_rng(0).random(len(sentences)) < 0.2

explained = {}
for cell in CELLS[:3]:
    models = training.trained(task, cell, HIDDEN, range(3))
    encodings = training.encode(task, models, sentences).double().numpy()
    for scheme in tensor_products.SCHEMES:
        _, r2 = tensor_products.fit(sentences, encodings, scheme, held_out)
        explained[scheme, cell] = r2.mean()
fit = pd.Series(explained).unstack()
fit.round(2)  # R², as a mean of three seeds

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# Text.
bag = fit.loc["one role"]
say(f"""
A bag of words explains {bag["gru"]:.0%} of a GRU's encodings,
{bag["srn-identity"]:.0%} of the identity start's, and {bag["srn"]:.0%} of an ordinary
SRN's. That one needs roles counted from the end ({fit.srn["place from the end"]:.0%}): it
knows a word by how long ago it came. It is no less compositional for that, but it fails
when "former" turns up in a new place, and this task happens to need only a bag.
""")

# %% [markdown]
# ## On SCAN the start matters too, but does not replace the gates
#
# [SCAN](05_scan.ipynb) needs word order, so a bag of words cannot solve it. We gave its
# encoder each of the two starts, at $n = 32$, and left the decoder a GRU. The GRU
# encoders are those of the same splits and seeds in our first sweep.

# %%
srn_encoders = pw.stored("scan-starts")
same = pw.stored("scan").query("n == 32 and seed < 2").assign(encoder="gru")
on_scan = pd.concat([same, srn_encoders]).rename(columns={"encoder": "cell"})

columns = ["untrained_direction", "direction", "train_accuracy", "accuracy"]
scan_means = on_scan.groupby("cell")[columns].mean()
scan_means.round(2)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Draw the figure.
scores = {cell: rows.accuracy for cell, rows in on_scan.groupby("cell")}
options = dict(
    color="cell", hover_data=["replicate", "seed"], labels=LABELS, height=240
)
show(
    charts.dots(on_scan, "accuracy", "cell", **options).update_layout(
        showlegend=False
    ),
    """The identity start beats the rotation, and falls short of the GRU. One dot
    for each of two seeds on five splits. Stored.""",
    "scan-starts",
    table=scan_means.assign(
        accuracy=[over_seeds(each) for each in scores.values()]
    ),
)
say_stored("scan-starts")

# %% [markdown]
# ## Verdict

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# Text.
on_scan_gain = difference(scores["srn-identity"], scores["srn-orthogonal"])
on_scan_loss = difference(scores["gru"], scores["srn-identity"])
say(f"""
**On the adjective task, it is mostly where training starts.** An SRN that starts by
keeping its state unturned generalises about as a GRU does, in the three readings that can
be learned, though less well at the largest sizes. A GRU that starts by
overwriting fails as an SRN does. Parallel offsets are a sign of such a start, though
not a sure one.

**On SCAN it carries over in part.** The identity start is {on_scan_gain} ahead of the
rotation, and {on_scan_loss} behind the GRU. The rotation also learns less of its training
set, {scan_means.train_accuracy["srn-orthogonal"]:.0%} against
{scan_means.train_accuracy["srn-identity"]:.0%}, so that gap may be one of learning and not of
generalising. All of these models are less accurate than the paper's.
""")

# %% [markdown]
# ## Exercises
#
# **1. Check the formula.** Write the linear network $\mathbf{h}' = U\mathbf{h} +
# \mathbf{u}$, starting from zero. The check takes a word out of a sentence, and
# compares the change with Eq. {eq}`linear-offset`.


# %% tags=["exercise"]
def last_state(U, words):  # [dim, dim] and [word, dim] -> [dim]
    ...  # your code


# %%
def fits_the_formula(function):
    rng = np.random.default_rng(0)
    U = rng.normal(size=(4, 4))
    words = rng.normal(size=(6, 4))
    offset = function(U, words) - function(U, np.delete(words, 3, axis=0))
    p = function(U, words[:3])
    return np.allclose(offset, U @ U @ (words[3] + (U - np.eye(4)) @ p))


check(last_state, fits_the_formula)


# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution (click to open)
def last_state_solved(U, words):
    state = np.zeros(len(U))
    for u in words:
        state = U @ state + u
    return state


assert fits_the_formula(last_state_solved)

# %% [markdown]
# **2. Break a start with one sign.** Return a diagonal $U$ with entries of size 0.9,
# so that it mixes no units, and yet the untrained offsets of "former" have a direction
# under 0.6. The formula says how.


# %% tags=["exercise"]
def bad_diagonal():  # -> a tensor [HIDDEN, HIDDEN]
    ...  # your code


# %%
def scatters_the_offsets(function):
    U = function()
    model = Classifier("srn", len(task.words.vocabulary), HIDDEN)
    model.cell.weight_hh.data = U
    ends = [model.encode(task.tokenise(side)) for side in (with_word, without)]
    direction = pw.offset_consistency(ends[0] - ends[1]).direction
    print(f"direction {direction:.2f}")
    return torch.allclose(U.abs(), 0.9 * torch.eye(HIDDEN)) and direction < 0.6


check(bad_diagonal, scatters_the_offsets)


# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution (click to open)
def bad_diagonal_solved():
    # Each later word reverses the offset, so odd and even k point opposite ways.
    return -0.9 * torch.eye(HIDDEN)


assert scatters_the_offsets(bad_diagonal_solved)

# %% jupyter={"source_hidden": true} tags=["remove-input", "remove-output"]
# Check the text against the results.
claim(accuracy["identity"] > accuracy["usual"] + 0.2, "one line helps the SRN")
claim(starts.srn.idxmin() == "bare", "SRNs do worst in the reading bare")
claim(
    miss.idxmax() == "srn-identity" and miss.max() < 0.1,
    "the formula predicts the untrained networks",
)
claim(
    ((starts["srn-identity"] - starts["srn-orthogonal"]) > 0.25).sum() == 3
    and behind.idxmax() == "both-ways"
    and (starts["srn-orthogonal"] < starts.srn + 0.01).all(),
    "the identity beats the rotation in all readings but both-ways",
)
claim(
    min(on_scan_gain.low, on_scan_loss.low) > 0
    and scan_means.train_accuracy.idxmin() == "srn-orthogonal",
    "on SCAN the identity start lies between the rotation and the GRU",
)
claim(dose.dev_accuracy.min() > 0.98, "every model of the dose learns its task")
each_scale = dose.groupby(["reading", "scale"])
claim(
    all(
        correlation(g, "untrained_direction", "accuracy").low > 0
        for _, g in each_scale
    ),
    "at each scale, more parallel starts generalise better",
)
claim(
    link["turn"].high < 0.3
    and before[0.0][0.3] > before[0.0][1.2]
    and response[0.0][0.3] < response[0.0][1.2] - 0.3,
    "direction is not the whole cause",
)
claim(
    all(
        abs(ends[r, "GRU, bias -4"] - ends[r, "srn"]) < 0.06
        for r in ("bare", "one-way")
    ),
    "a GRU that overwrites fails like an SRN",
)
claim(
    ends["none", "gru-no-update"] > ends["none", "srn"] + 0.2
    and by_variant.direction["none", "gru-no-update"]
    <= by_variant.direction["none", "srn"],
    "the reset gate helps without parallel offsets",
)
means = penalised.query("penalty != 0.1").pivot_table(
    "accuracy", "penalise", "reading"
)
gains = means.drop("nothing") - means.loc["nothing"]
claim(
    (gains.drop("size").min() > 1.5 * gains.loc["size"]).all(),
    "any word's penalty helps more than that on size",
)
claim(
    min(bag["gru"], bag["srn-identity"]) > bag["srn"]
    and fit.srn.idxmax() == "place from the end",
    "parallel offsets go with being a bag of words",
)
