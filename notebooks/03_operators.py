# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Operators reflect their intermediate results
#
# In `(3 + 5)/4`, the 8 appears neither in the question nor in the answer. If it
# shows up inside the network, the network made it. The main claim of [Russin et al.
# (2021)](https://arxiv.org/abs/2105.08961) is that it does show up, and in a
# natural place: in the vector at the `+`.
#
# We use [the last chapter's measure](02_digits.ipynb), with an operator's vector in
# place of a digit's, and its intermediate result as the value. We have two kinds of
# evidence. The authors [released the
# correlations](https://github.com/jlrussin/interpret-math-transformer) of their own
# two models, at every layer, head and position, and we judge their claims on those
# first. Our six small models serve for whatever needs weights.

# %%
import numpy as np
import pandas as pd

import partwhole as pw
from partwhole.adapters.checkpoints import shipped
from partwhole.arithmetic import problems
from partwhole.arithmetic.study import Geometry
from partwhole.figures import charts, trees
from partwhole.figures.notebook import check, claim, say, say_stored, show
from partwhole.figures.words import display_name
from partwhole.measures.pooled import pool

# %% [markdown]
# ## One operator, by hand
#
# We take the query at the `+` of `(x1 + x2)/x3`, in each head of the last layer,
# and compare it with the sum. Two problems with the same sum should lie close
# together there.

# %%
model = pw.load_transformer("tp")
sets = problems.paper_sets()
forms = {name: asked[0].form for name, asked in sets.items()}

plus = forms["1"].operators[0]
sums = [float(problem.values[plus]) for problem in sets["1"]]
queries = model.vectors([problem.text for problem in sets["1"]])
by_head = pw.rsa(queries[5, :, :, plus.position + 1], sums)  # <sos> comes first
by_head.round(2)

# %% [markdown]
# The same calculation, done for every set, layer, position and result, makes a large table.
# We load the authors' table, and ours as stored for each of our models, and take
# means over the heads.

# %%
CELL = ["set", "layer", "position", "target"]
released = pw.stored("authors")  # the authors' measurements, not ours
released["model"] = "authors-" + released.model
theirs = (
    released.groupby(["model", "unit", *CELL], sort=False).r.mean().reset_index()
)

variants = pw.stored("depth")  # all of our models, shipped or not
ours = variants.query("decoder_layers == 6 and test_forms")
cells = pd.concat([theirs.query("unit == 'operator'").assign(seed=0), ours])

stored = ours.set_index(["model", "seed", *CELL]).r
stored_r = stored.sort_index()["tp", 0, "1", 6, plus.position, "x1 + x2"]
print(f"by hand {by_head.mean():.3f}, stored {stored_r:.3f}")

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# Text.
say_stored("depth")

# %% [markdown]
# To pick cells out of it, we list the eighteen operators of the six forms, each
# with its own result and its form's final answer.

# %%
operators = pd.DataFrame(
    dict(set=name, position=node.position, own=form.label(node))
    | dict(final=form.label(form.nodes[-1]))
    for name, form in forms.items()
    for node in form.operators
)
operators["inner"] = operators.own != operators.final


def at_operators(table, layer=6):
    """The rows of one layer that were read at an operator."""
    return table[table.layer == layer].merge(operators, on=["set", "position"])


table1 = at_operators(cells).query("target == own")

# %% [markdown]
# ## All eighteen operators correlate with their results
#
# The paper's Table 1 gives one r for each operator, from 0.13 to 0.66, and does not
# say of which head. We look for its figures in the release.

# %%
paper = pw.paper("russin2021")
printed = pd.DataFrame(paper["table1"]).melt(["set", "target"], var_name="model")
printed["model"] = "authors-" + printed.model

first_head = at_operators(released.query("head == 1")).query("target == own")
compared = printed.merge(first_head, on=["model", "set", "target"])
mismatch = (compared.value - compared.r).abs().groupby(compared["set"]).max()
mismatch.round(3)

# %% [markdown]
# Rows 1 to 5 are the first head's. Row 6 of the printed table differs from the
# release, and we do not know why. One head is an arbitrary choice, so from here on
# we use the mean of the eight.
#
# How high should r be? As a yardstick we use no network at all: the "vector" is
# just the constituent's digits, side by side. For `x1 + x2` on our set 1, that is:

# %%
bare = [[float(p.values[digit]) for digit in plus.children] for p in sets["1"]]
print(f"bare digits: r = {pw.rsa(bare, sums):.2f}")

yardstick = pw.stored("authors-bare-digits")  # the same, on the authors' problems
means = table1.groupby("model").r.mean()
means["bare digits"] = yardstick.r.mean()
means.round(2)

# %% [markdown]
# Here is the whole table, with that yardstick, and the printed figures beside it.

# %%
rows = pd.concat([table1, yardstick.assign(model="bare digits", seed=0)])
exact = rows.pivot_table("r", ["set", "target"], "model", sort=False)
exact = exact.rename(columns=display_name)
for name, own_rows in printed.groupby("model"):
    in_print = own_rows.set_index(["set", "target"]).value
    exact[f"{display_name(name)}, printed"] = in_print

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Draw the figure.
rows["result"] = rows["set"] + ": " + rows.target.str.replace(" ", "")
show(
    charts.dots(
        rows, "r", "result", color="model", hover_data=["seed"], height=720
    ),
    """Every operator correlates with its result, and on average about as well as
    the bare digits do. The paper's Table 1, drawn: r for the last layer's queries,
    as a mean over heads, one dot for each model. The authors' models and the bare
    digits are on the authors' problems.""",
    "table1",
    digits=3,
    table=exact,
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# Text.
say(f"""
The authors' models average {means["authors-tp"]:.2f} and
{means["authors-standard"]:.2f}, and ours {means["tp"]:.2f} and
{means["standard"]:.2f}. But the bare digits, with no arithmetic done on them,
average {means["bare digits"]:.2f} on the authors' problems. The size of these correlations is therefore no
evidence by itself. What matters is *which* value an operator reflects most.
""")

# %% [markdown]
# ## Inner operators favour their own result, but not in every model
#
# At the outermost operator the result is the final answer, which the network must
# produce anyway. So the claim rests on the twelve inner operators. There we set
# each one's own result against its nearest rival, the final answer.


# %%
def own_and_final(table, keys):
    """Mean r at the inner operators of layer 6, for each group of `keys`."""
    inner = at_operators(table).query("inner")
    own = inner.query("target == own").groupby(keys).r.mean()
    final = inner.query("target == final").groupby(keys).r.mean()
    return pd.DataFrame({"own result": own, "final answer": final})


heads = pw.stored("heads")  # seed 0, with every head, trained and untrained
untrained = heads.query("network == 'untrained' and kind == 'query'")
untrained = untrained.assign(seed=untrained.model, model="untrained")
favoured = own_and_final(pd.concat([cells, untrained]), ["model", "seed"])
gap = favoured["own result"] - favoured["final answer"]

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Draw the figure.
figure = charts.scatter(
    favoured.reset_index(),
    "final answer",
    "own result",
    color="model",
    hover_data=["seed"],
    range_x=[0, 0.6],
    range_y=[0, 0.6],
)
figure.add_shape(type="line", x0=0, y0=0, x1=0.6, y1=0.6, line_color="#8c8c8c")
show(
    figure.update_traces(marker_size=11),
    """Above the line, inner operators reflect their own result more than the final
    answer. Mean r over the twelve inner operators in layer 6, one dot for each
    model. The untrained networks are our two of seed 0.""",
    "inner",
    table=favoured,
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# Text.
by_model = favoured.groupby("model").mean()
own, final = by_model["own result"], by_model["final answer"]
say(f"""
Both of the authors' models pass: {own["authors-tp"]:.2f} against
{final["authors-tp"]:.2f} for TP, and {own["authors-standard"]:.2f} against
{final["authors-standard"]:.2f} for the standard one. So do all three of our standard
models, at {own["standard"]:.2f} against {final["standard"]:.2f}. **Our three TP
models do not**: they have {own["tp"]:.2f} against {final["tp"]:.2f}, a tie in every seed.
We come back to why. And the test is a weak one, since untrained networks favour the own result too, by
{gap["untrained"].mean():.2f}, at a much lower level.
""")

# %% [markdown]
# ## The authors also measured other parses
#
# Their release has more than the paper prints. For three forms it holds values
# that the tree does *not* contain, such as `x1 + x2` in `x1 + x2*x3`. If operators
# hold their results, each should reflect its own more than any such rival.

# %%
rivals = at_operators(theirs.query("unit == 'rival'"))
best = rivals.loc[rivals.groupby(["model", "set", "own"]).r.idxmax()]
best = best.rename(columns={"r": "best rival", "target": "which"})

contest = best.merge(table1[["model", "set", "own", "r"]])
contest = contest.rename(columns={"r": "own result"})
contest["wins"] = contest["own result"] > contest["best rival"]
wins = contest.groupby("set").wins.agg(["sum", "size"])
wins

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Draw the figure.
contest["operator"] = contest["set"] + ": " + contest.own.str.replace(" ", "")
values = ["own result", "best rival"]
long = contest.melt(["model", "operator", "which"], values, "value", "r")
options = dict(color="value", facet_col="model", hover_data=["which"], height=380)
show(
    charts.dots(long, "r", "operator", **options),
    """In form 4, a value that is not in the tree beats every operator's own result.
    The authors' two models, in layer 6, from their release.""",
    "rivals",
    table=contest[["model", "operator", *values, "which"]],
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# Text.
say(f"""
The own result wins {wins["sum"].sum()} of {wins["size"].sum()} contests: all in form
5, and none in form 4, `(x1 + x2*x3)/x4`. Most of the winners there are `x1/x4` and
`x2*x3/x4`, which are the steps of another valid way to do that sum. The models may
divide first, or these values may win just because they hold `x4`. Either way, in
that form the correlations do not pick out the written tree.
""")

# %% [markdown]
# ## The `/` reflects first the sum, and then the quotient
#
# The paper's Fig. 2B follows each operator of `(x1 + x2)/x3 + x4` through the
# layers. Its finding is that the `/` starts with its operand, the sum, and moves on
# to its own result. We count layers from 1, and its axis from 0, so its "first
# layer" is our layer 2. In layer 1 an operator's query has not yet seen any digit,
# so it has no geometry.

# %%
form = forms["5"]
division = form.operators[1]
at_division = cells[(cells["set"] == "5") & (cells.position == division.position)]

r = at_division.query("layer > 1").set_index(["model", "seed", "layer", "target"]).r
leader = r.unstack("target").idxmax(axis=1).unstack("layer")
leader  # the result that the "/" reflects most, in each layer

# %% [markdown]
# To draw that for all three operators, we go back to the single heads.

# %%
shown = pd.concat(
    [released, heads.query("network == 'trained' and kind == 'query'")]
)
shown = shown.query("set == '5' and unit == 'operator' and layer > 1")
shown = shown.assign(whose=shown.model.map(display_name))
sites = dict(zip([n.position for n in form.operators], ["first +", "/", "last +"]))
shown["at"] = shown.position.map(sites)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Draw the figure.
colours = trees.node_colours(form)
options = dict(facet_col="whose", facet_row="at", color_discrete_map=colours)
options |= dict(height=560, range_y=[-0.05, 0.85])
pairs = {
    display_name(name): shown[shown.model.isin([f"authors-{name}", name])].assign(
        whose=lambda t: np.where(
            t.model.str.contains("authors"), "the authors'", "ours"
        )
    )
    for name in ("tp", "standard")
}
panels = {
    name: charts.bands(rows.dropna(subset="at"), "layer", "r", "target", **options)
    for name, rows in pairs.items()
}
show(
    charts.switchable(panels, "Model"),
    """At the "/", the sum leads in layer 2, and the quotient has overtaken it by
    layer 4. The paper's Fig. 2B, redrawn from the release, beside our seed 0. Each
    row is the vector at one operator, and each line one result. Bands span the
    eight heads.""",
    "by-layer",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# Text.
moves_on = (leader[2] == "x1 + x2") & (leader[[4, 5]] == "(x1 + x2)/x3").any(axis=1)
say(f"""
That order holds in both of the authors' models, and in
{moves_on[["tp", "standard"]].sum()} of our six. In the others the quotient already leads
in layer 2. But in layer 6 the final answer has overtaken it in
{(leader[6] == form.label(form.nodes[-1])).sum()} of ours, and in neither of theirs.
""")

# %% [markdown]
# ## Results spread beyond their operator
#
# The paper's Fig. 2C runs along the question in the last layer. It finds that each
# result peaks at its operator, and stays raised over the constituent. We test both
# halves of that for all twelve inner results.

# %%
rows = []
for (name, seed, label), table in cells.query("layer == 6").groupby(
    ["model", "seed", "set"]
):
    along = table.pivot(index="position", columns="target", values="r")
    for node in forms[label].operators:
        if node is not forms[label].nodes[-1]:
            r = along[forms[label].label(node)]
            inside = r.index.isin(node.span)
            peaks = r.idxmax() == node.position
            raised = r[inside].mean() > r[~inside].mean()
            rows.append(dict(model=name, seed=seed, peaks=peaks, raised=raised))
spread = pd.DataFrame(rows).groupby("model")[["peaks", "raised"]].mean()
spread.round(2)  # shares of the inner results

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Draw the figure.
last = cells.query("set == '5' and layer == 6 and seed == 0")
last = last.assign(
    whose=np.where(last.model.str.contains("authors"), "authors'", "ours")
)
options = dict(color="target", line_dash="whose", color_discrete_map=colours)
options |= dict(range_y=[-0.05, 0.85], height=480)
panels = {
    display_name(name): trees.under_tree(
        charts.lines(
            last[last.model.str.endswith(name)], "position", "r", **options
        ),
        form,
    )
    for name in ("tp", "standard")
}
show(
    charts.switchable(panels, "Model"),
    """An inner result is raised over its whole constituent, with no sharp peak at
    the operator. The paper's Fig. 2C, redrawn from the release (solid), with our
    seed 0 (dotted). Mean r over heads in layer 6, coloured as the tree's nodes.""",
    "along",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# Text.
say(f"""
The second half holds widely: in the authors' TP model, {spread.raised["authors-tp"]:.0%}
of inner results are higher inside their constituent than outside. The first half is
loose. There, {spread.peaks["authors-tp"]:.0%} peak exactly at the operator, and the
rest on some other symbol.
""")

# %% [markdown]
# The paper sums all this up by pooling the sets, with [the same
# regression](02_digits.ipynb) as for digits. For operators, unmatched means the
# other operators of the same problem. For constituents, a symbol is matched with
# each result whose constituent holds it, leaving out that result's own operator.
# Pooling needs the vectors, so we do it on our models, with 100 problems a set.

# %%
rows = []
for name, seed in shipped():
    network = pw.load_transformer(name, seed)
    geometries = [Geometry(network, asked[:100]) for asked in sets.values()]
    for unit in ("operator", "constituent"):
        found = pool([g.block(unit) for g in geometries], permutations=0)
        rows.append(dict(unit=unit, model=name, seed=seed) | found)
pooled = pd.DataFrame(rows)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Draw the figure.
keys = ["unit", "model", "seed"]
papers = pd.DataFrame(
    dict(unit=unit, model=f"authors-{name}", seed=0) | figures
    for unit in ("operator", "constituent")
    for name, figures in paper["pooled"][unit].items()
)
both = pd.concat([papers, pooled])
long = both.melt(keys, ["matched", "unmatched"], "pairs", "pooled r").dropna()
options = dict(color="model", facet_col="unit", hover_data=["seed"], height=320)
columns = {"interaction": "β₃", "p_interaction": "p, problems"}
show(
    charts.dots(long, "pairs", "pooled r", range_y=[0, 0.55], **options),
    """Matched beats unmatched in every model. Ours are computed here, and the
    authors' are the paper's figures. It gives none for unmatched constituents.""",
    "operators-pooled",
    table=pooled[[*keys, "matched", "unmatched", *columns]].rename(columns=columns),
)

# %% [markdown]
# ## The decoder's depth changes what the encoder shows
#
# All these vectors are the encoder's, so the decoder may seem beside the point. We
# first trained models with one decoder layer, to save time, and moved to the
# paper's six after seeing that they differed from the authors'. Here are three
# depths under one recipe. We also ask whether practice on the six test forms shapes
# the pattern: a quarter of our training problems have them, and the authors' models
# saw them rarely. So one more model of each architecture never sees those trees at
# all.
#
# As a measure of likeness to the authors' model of the same architecture,
# **agreement** is Pearson's r between the two tables, over every cell of layer 6.

# %%
KEYS = ["model", "decoder_layers", "test_forms", "seed"]
layer6 = cells.query("layer == 6").set_index(CELL)


def agreement(table, name):
    reference = layer6[layer6.model == f"authors-{name}"].r
    return table.query("layer == 6").set_index(CELL).r.corr(reference)


depths = own_and_final(variants, KEYS)
depths["own minus final"] = depths["own result"] - depths["final answer"]
depths["agreement"] = [agreement(t, key[0]) for key, t in variants.groupby(KEYS)]
accuracies = pw.stored("depth", "models").set_index(KEYS).filter(like="accuracy")
depths["accuracy"] = accuracies.mean(axis=1)
depths = depths.reset_index()

between_theirs = agreement(cells.query("model == 'authors-standard'"), "tp")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Draw the figure.
depths["recipe"] = "depth " + depths.decoder_layers.astype(str)
depths.loc[~depths.test_forms, "recipe"] = "depth 6, forms unseen"
measures = ["own minus final", "agreement"]
long = depths.sort_values("recipe").melt(
    ["model", "seed", "recipe"], measures, "measure"
)
options = dict(color="model", facet_col="measure", hover_data=["seed"], height=300)
show(
    charts.dots(long, "value", "recipe", **options).update_xaxes(
        matches=None, title=""
    ),
    """With one decoder layer, the final answer takes over the inner operators. Of
    our TP models, only the one that never saw the test forms favours the own
    result. One dot for each model, in layer 6: the own result's lead over the final
    answer, and agreement with the authors' model. From stored tables.""",
    "depth",
    table=depths.set_index(["model", "recipe", "seed"]).loc[:, "own result":],
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# Text.
by_recipe = depths.groupby(["recipe", "model"]).mean(numeric_only=True)
lead = by_recipe["own minus final"]
full = by_recipe.loc["depth 6"]
unseen = by_recipe.loc["depth 6, forms unseen"]
worst_set = accuracies.min(axis=1)["tp", 6, False, 0]


def by_depth(name):
    values = [f"{lead[f'depth {depth}', name]:z.2f}" for depth in (1, 3, 6)]
    return "{}, {} and {}".format(*values).replace("-", "−")


say(f"""
With one, three and six decoder layers, the own result's lead is {by_depth("standard")}
in the standard models, and {by_depth("tp")} in the TP ones. Perhaps a shallow decoder
cannot finish the sum, so that the encoder must. The two smaller depths have one seed
each, and the step from three to six is no larger than the spread of the standard
seeds. With six layers, agreement is {full.agreement["standard"]:.2f} for the standard
models but only {full.agreement["tp"]:.2f} for TP, where the authors' own two agree at
{between_theirs:.2f}. So ours are like theirs, but no stand-ins.

**The pattern does not come from practice on the forms.** Without it, the standard model
has {unseen["own result"]["standard"]:.2f} for the own result against
{unseen["final answer"]["standard"]:.2f} for the final answer. The TP model has
{unseen["own result"]["tp"]:.2f} against {unseen["final answer"]["tp"]:.2f}, and its agreement
rises to {unseen.agreement["tp"]:.2f}. So practice may be why our other TP models tie,
though this is one seed. It has a price: that model answers only {worst_set:.0%} of its
worst set. Each model's training command is in `pw.stored("depth", "models")`.
""")

# %% [markdown]
# ## Keys, values and roles tell the same story
#
# The paper reports queries, and says that the other vectors behave alike. We check
# that on seed 0, and add the residual stream as it leaves each layer.

# %%
matched = at_operators(heads).query("target == own")
kinds = matched.groupby(["model", "kind", "network"], sort=False).r.mean()

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Draw the figures.
options = dict(color="network", facet_col="model", range_x=[0, 0.6], height=280)
show(
    charts.dots(kinds.reset_index(), "r", "kind", **options),
    """The kind of vector matters little, and training matters a lot. Mean r of the
    eighteen operators with their own results, in layer 6. From stored tables.""",
    "kinds",
    table=kinds.unstack("network"),
)
everything = pd.concat([released.assign(kind="query", network="trained"), heads])
show(
    trees.explorer(everything, forms, "5"),
    """Every form, layer and head, in the authors' models and in our seed 0. Each
    line is one result's r along the question, with a large dot at its own operator.
    Point at a node to light up its constituent. The authors released only the
    queries of their trained models.""",
    "explorer",
)

# %% [markdown]
# ## The correlation comes before the accuracy
#
# If the correlation marks the network's real computation, we might expect the two
# to appear together. Each model logged both as it trained.

# %%
curves = pd.concat(
    pw.stored(f"transformers/{name}-{seed}").assign(model=name, seed=seed)
    for name, seed in shipped()
)
curves["accuracy"] = curves.filter(like="accuracy_").mean(axis=1)
curves = curves.rename(columns=lambda name: name.removeprefix("operator_"))
over_time = curves.groupby("step")[["accuracy", "matched"]].mean()

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Draw the figure.
measures = ["accuracy", "matched", "unmatched"]
long = curves.melt(["model", "seed", "step"], measures, "measure", "accuracy or r")
options = dict(color="measure", line_group="seed", facet_col="model", height=320)
show(
    charts.lines(long, "step", "accuracy or r", hover_data=["seed"], **options),
    """Most of the correlation is there while most answers are still wrong.
    Accuracy on the six sets, and mean r at the operators in the last layer, one
    line for each seed. From the stored training logs.""",
    "training",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# Text.
early = over_time.loc[500]
say(f"""
At step 500, with accuracy at {early.accuracy:.0%}, the matched correlation is
already {early.matched:.2f} of its final {over_time.matched.iloc[-1]:.2f}. A rough
sense of size is enough to score well on this measure.
""")

# %% [markdown]
# ## Verdict
#
# The paper's correlations are there, in its own models and in ours. With six decoder
# layers, inner operators reflect their own result somewhat more than the final
# answer, except in the TP models that practised the test forms. A result is raised
# over its constituent. But the peak is not reliably at the operator, one form favours
# values outside its tree, and the bare digits score about as high. Two questions
# remain. Could something short of the result give these correlations? See
# [the controls](07_controls.ipynb). And does the network use what is at the
# operator? See [the interventions](08_interventions.ipynb).
#
# ## Exercises
#
# **1. Try a rival of your own.** In `x1 + x2*x3`, a reader who ignored precedence
# would first take `x1 + x2`. Return that value for each problem. The check prints
# how our TP model's `+` treats it.


# %% tags=["exercise"]
def left_first(asked):  # a list of expressions -> a list of numbers
    ...  # your code


# %%
at_plus = model.vectors([p.text for p in sets["3"]])[5, :, :, 3]


def gives_the_rival(function):
    rival = function(sets["3"])
    answers = [float(p.answer) for p in sets["3"]]
    r = pw.rsa(at_plus, [rival, answers]).mean(axis=0)
    print(f"at the +: rival {r[0]:.2f}, its own result {r[1]:.2f}")
    return list(rival) == [int(p.text[0]) + int(p.text[4]) for p in sets["3"]]


check(left_first, gives_the_rival)


# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution (click to open)
def left_first_solved(asked):
    x1, x2, _ = asked[0].form.numbers
    return [float(p.values[x1] + p.values[x2]) for p in asked]


assert gives_the_rival(left_first_solved)

# %% [markdown]
# **2. Find the first layer that knows anything.** Return the first layer, counted
# from 1, whose queries at a position differ between problems. Why does the `+` lag
# behind the digits?


# %% tags=["exercise"]
def first_varying(at_position):  # [layer, head, problem, dim]
    ...  # your code


# %%
def finds_the_layer(function):
    at_digit = queries[:, :, :, 2]
    at_operator = queries[:, :, :, plus.position + 1]
    return function(at_digit) == 1 and function(at_operator) == 2


check(first_varying, finds_the_layer)


# %% jupyter={"source_hidden": true} tags=["solution", "hide-cell"]
# Solution (click to open)
def first_varying_solved(at_position):
    spread = np.ptp(at_position, axis=2).max(axis=(1, 2))  # [layer]
    return 1 + int(np.argmax(spread > 1e-4))


# A first-layer query sees only its own symbol, and the + is the same every time.
assert finds_the_layer(first_varying_solved)

# %% jupyter={"source_hidden": true} tags=["remove-input", "remove-output"]
# Check the text against the results.
claim(
    abs(by_head.mean() - stored_r) < 2e-3, "the stored table is the shipped model's"
)
claim(
    (round(printed.value.min(), 2), round(printed.value.max(), 2)) == (0.13, 0.66),
    "Table 1 runs from 0.13 to 0.66",
)
claim(
    mismatch[:5].max() < 2e-3 < mismatch["6"], "only row 6 differs from the release"
)
claim(table1.r.min() > 0.1, "all eighteen operators correlate")
claim((means - means["bare digits"]).abs().max() < 0.13, "bare digits score alike")
claim(
    gap[["authors-tp", "authors-standard", "standard", "untrained"]].min() > 0.05
    and gap["tp"].abs().max() < 0.04,
    "all but our TP models favour the own result",
)
claim(
    wins["sum"]["4"] == 0 and wins["sum"]["5"] == wins["size"]["5"],
    "rivals win in form 4, and lose in form 5",
)
claim(
    contest.query("set == '4'").which.str.contains("/x4").mean() > 0.5,
    "most winners in form 4 divide by x4",
)
first = leader.xs(0, level="seed")
quotient = at_division.query("layer == 4 and seed == 0").pivot_table(
    "r", "model", "target"
)
claim(
    (first[2] == "x1 + x2").all()
    and (quotient["(x1 + x2)/x3"] > quotient["x1 + x2"]).all(),
    "the / moves from the sum to the quotient",
)
claim(
    moves_on[["authors-tp", "authors-standard"]].all()
    and (leader.loc[["authors-tp", "authors-standard"], 6] == "(x1 + x2)/x3").all()
    and (leader[2][~moves_on] == "(x1 + x2)/x3").all(),
    "theirs move on to the quotient, and stay there",
)
claim(spread.raised.min() > 0.7 and spread.peaks.max() < 0.7, "peaks are loose")
claim((pooled.matched > pooled.unmatched).all(), "matched beats unmatched")
claim(
    (lead["depth 1"] < -0.1).all() and (lead["depth 6"] > lead["depth 1"]).all(),
    "one decoder layer lets the answer take over",
)
six = depths.query("recipe == 'depth 6'").groupby("model")["own minus final"]
claim(
    (lead["depth 6"] - lead["depth 3"]).abs().max()
    < np.ptp(six.get_group("standard")),
    "the step from depth 3 is within the spread of seeds",
)
claim(
    (unseen["own minus final"] > 0.1).all()
    and unseen.agreement["tp"] > full.agreement["tp"],
    "the pattern needs no practice on the forms",
)
by_network = kinds.unstack("network")
claim(
    by_network.trained.min() > by_network.untrained.max() + 0.1, "all kinds agree"
)
claim(
    early.accuracy < 0.5 and early.matched > 0.6 * over_time.matched.iloc[-1],
    "the correlation comes first",
)
