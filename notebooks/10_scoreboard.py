# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Scoreboard
#
# Here is every claim of the two papers, with the authors' number, ours, a control
# and a verdict. Each claim links to the figure behind it. The verdicts are not
# typed in: [one rule](#the-rule) computes them from stored results.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Imports.
from dataclasses import replace

import numpy as np
import pandas as pd

import partwhole as pw
from partwhole.adjectives.grammar import generate
from partwhole.adjectives.results import stored_readings
from partwhole.arithmetic.summaries import as_arrays, summaries
from partwhole.figures.notebook import claim, say, say_stored, show, show_source
from partwhole.figures.scoreboard import Claim, board, numbers
from partwhole.figures.words import display_name
from partwhole.measures import verdicts
from partwhole.measures.inference import (
    UNDEFINED,
    correlation,
    difference,
    from_error,
    from_r,
    mean_of,
    over_seeds,
)
from partwhole.measures.verdicts import NEGATIVE, WEAK, Evidence

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# The evidence on the claims of Russin et al.
russin = pw.paper("russin2021")
measured = pw.stored("controls")
released = {
    model: summaries(as_arrays(table))
    for model, table in pw.stored("authors").groupby("model")
}
OURS = "3 seeds each of our TP and standard models"
BOTH = "the authors' 2 models and our 6"


def lane(statistic, model, theirs=np.nan):
    """One architecture's seeds, beside the untrained networks and the bare digits."""
    rows = measured[measured.statistic == statistic]
    trained = rows[(rows.model == model) & (rows.network == "trained")]
    rivals = rows[rows.model.isin([model, "none"]) & (rows.network != "trained")]
    error = trained.error.mean()  # over problems, of which the authors have as many
    return Evidence(
        setting=display_name(model),
        ours=over_seeds(trained.value, error),
        paper=from_error(theirs, error),
        controls=rivals.groupby("network").value.mean().to_dict(),
        seeds=trained.value.tolist(),
    )


def on_release(text, quantity, statistic, figure=None, **more):
    evidence = [
        lane(statistic, m, released[m][statistic]) for m in ("tp", "standard")
    ]
    figure = figure or ("07_controls", "by-claim", {"Number": statistic})
    return Claim(text, quantity, BOTH, evidence, figure, released=True, **more)


def on_ours(text, quantity, statistic, figure=None, **more):
    """With the paper's printed figure, if the statistic is one that it pools."""
    printed = {}
    unit, _, kind = statistic.partition(" pooled ")
    for model, r in russin["pooled"].get(unit, {}).items():
        printed[model] = r["matched"] - (r["unmatched"] if kind == "gap" else 0)
    evidence = [
        lane(statistic, m, printed.get(m, np.nan)) for m in ("tp", "standard")
    ]
    figure = figure or ("07_controls", "by-claim", {"Number": statistic})
    return Claim(text, quantity, OURS, evidence, figure, **more)


digit_gap = on_release(
    "A digit's vector reflects its own value more than the other digits",
    "gap in r",
    "digit gap",
)
inner_r = on_release("Inner operators correlate with their results", "r", "inner r")
inner_gap = on_release(
    "Inner operators reflect their own result more than the others",
    "gap in r",
    "inner gap",
)
quotient_later = on_release(
    "In the last layer it reflects the quotient more than the sum",
    "gap in r",
    "quotient later",
)
on_the_release = [
    on_release("Digits correlate with their values", "r", "digit r"),
    digit_gap,
    inner_r,
    inner_gap,
    on_release(
        "Inner operators reflect their own result more than the final answer",
        "gap in r",
        "own over answer",
    ),
    on_release(
        "The outermost operator correlates with the answer", "r", "outermost r"
    ),
    on_release(
        "The outermost operator reflects the answer more than the inner results",
        "gap in r",
        "outermost gap",
    ),
    on_release(
        'In (x1 + x2)/x3 + x4, the "/" first reflects the sum more than the quotient',
        "gap in r, in layer 2",
        "sum first",
    ),
    quotient_later,
    on_release(
        "An inner result is raised over its constituent",
        "r inside minus r outside",
        "raised",
    ),
    on_release(
        "It is higher at its operator than over the rest of the constituent",
        "gap in r",
        "above the rest",
    ),
    on_release(
        "It peaks at its operator, more often than not",
        "share of the 12 inner results",
        "peaks",
        claimed=(0.5, np.inf),
    ),
]

digit_order = on_ours(
    "Digit vectors lie in the order of their values",
    "r over the ten digits in layer 1",
    "order r",
    ("02_digits", "digit-order"),
)
other_kinds = []
for model, kinds in (("tp", "key value role"), ("standard", "key value")):
    for kind in kinds.split():
        found = lane(f"{kind} gap", model)
        controls = lane("inner gap", model).controls | found.controls
        setting = f"{found.setting}, {kind}s"
        other_kinds.append(replace(found, setting=setting, controls=controls))
own_code = on_ours(
    "Inner operators encode their intermediate results",
    "z of our leftover test",
    "leftover z",
    ("07_controls", "leftover-layers"),
    unit="z",
)
needing_weights = [
    digit_order,
    on_ours("Digits correlate with their values", "pooled r", "digit pooled r"),
    on_ours(
        "They still do without the pairs of equal digits",
        "r, our addition",
        "unequal digits r",
    ),
    on_ours("Matched digits beat unmatched", "gap in pooled r", "digit pooled gap"),
    on_ours(
        "The regression for digits confirms that",
        "z of its interaction",
        "digit regression z",
        unit="z of digits",
    ),
    on_ours(
        "Operators correlate with their results",
        "pooled r, all 18",
        "operator pooled r",
    ),
    on_ours(
        "Matched operators beat unmatched",
        "gap in pooled r, all 18",
        "operator pooled gap",
    ),
    on_ours(
        "The regression for operators confirms that",
        "z of its interaction, all 18",
        "operator regression z",
        unit="z",
    ),
    on_ours(
        "A constituent's other symbols correlate with its result",
        "pooled r",
        "constituent pooled r",
    ),
    Claim(
        "Keys, values and roles behave as queries do",
        "the inner operators' gap in r",
        OURS,
        other_kinds,
        ("07_controls", "by-claim", {"Number": "key gap"}),
    ),
    own_code,
    on_ours(
        "The vectors probably hold the operands as well",
        "R² of a read-out at inner operators",
        "operands R²",
        ("07_controls", "read-outs"),
    ),
    Claim(
        "The TP model is the more accurate on the Mathematics Dataset",
        "{tp:.0%} against {standard:.0%}".format(**russin["mixed_accuracy"]),
        "our models are too small for that data set",
        [],
        ("01_task", "accuracy"),
    ),
]

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# The evidence on the claims of Kim and Linzen about adjectives.
kim = pw.paper("kim2019")
EACH_CELL = kim["models"]["each_cell"]
grids = dict(list(stored_readings().groupby("reading", sort=False)))
GRID = "70 GRUs and 70 SRNs of ours in each reading"


def exactly(value):
    return from_error(value, 0)


def is_like(accuracies, mean, sd):
    """Whether our mean accuracy is within one of the paper's SDs of its mean."""
    return bool(abs(accuracies.mean() - mean) <= sd)


def contrast(reading, better, worse, measure="accuracy", **more):
    """One group of models minus another. A seed's tick averages over its sizes."""
    by_seed = (t.groupby("seed")[measure].mean() for t in (better, worse))
    gaps = pd.Series.sub(*by_seed).dropna().tolist()
    ours = difference(better[measure], worse[measure])
    return Evidence(reading, ours, seeds=gaps, **more)


def gru_minus_srn(measure, printed=np.nan, error=None, tables=grids):
    """The paper gives no spread for most gaps, so we lend them that of ours."""
    found = []
    for reading, table in tables.items():
        gru, srn = (table[table.cell == cell] for cell in ("gru", "srn"))
        evidence = contrast(reading, gru, srn, measure)
        lent = (evidence.ours.high - evidence.ours.low) / (2 * 1.96)
        controls = {}
        if (before := f"untrained_{measure}") in table:
            controls["untrained"] = gru[before].mean() - srn[before].mean()
        paper = from_error(printed, error or lent)
        found.append(replace(evidence, paper=paper, controls=controls))
    return found


def majority_class(reading):
    entailed = generate(reading).query("set == 'generalisation'").entailed.mean()
    return max(entailed, 1 - entailed)


majority = {reading: majority_class(reading) for reading in grids}


def within(cell, measure, printed, **how):
    """r with accuracy among one cell's models, without the SRNs that failed."""
    mean = kim["accuracy"][cell]["accuracy"]
    sd = kim["accuracy_sd"][cell]["accuracy"]
    found = []
    for reading, table in grids.items():
        models = table[table.cell == cell]
        in_regime = is_like(models.accuracy, mean, sd)
        if cell == "srn":
            models = models[models.accuracy >= majority[reading]]
        ours = correlation(models, measure, "accuracy", **how)
        paper = UNDEFINED if how else from_r(printed, EACH_CELL)
        found.append(Evidence(reading, ours, paper, in_regime=in_regime))
    return found


def correlations(quantity, **how):
    """The paper's three claims about correlations within a cell."""
    gru = kim["table2"]["gru"]
    above = kim["srn_direction_above_majority"]
    figure = ("04_adjectives", "table2")
    return [
        Claim(
            "Among GRUs, consistent directions go with accuracy",
            quantity,
            "70 GRUs of ours in each reading",
            within("gru", "direction", gru["direction"], **how),
            figure,
        ),
        Claim(
            "Among GRUs, consistent magnitudes have no link with accuracy",
            quantity,
            "70 GRUs of ours in each reading",
            within("gru", "magnitude", gru["magnitude"], **how),
            figure,
            WEAK,
        ),
        Claim(
            "Among SRNs that did not fail, direction does not go against accuracy",
            quantity,
            "our SRNs above the majority class",
            within("srn", "direction", above, **how),
            figure,
            (WEAK[0], np.inf),
        ),
    ]


def of_both_cells(key, column):
    return np.array([kim[key][cell][column] for cell in ("gru", "srn")])


accuracy_gap = Claim(
    "GRUs generalise better than SRNs",
    "gap in accuracy",
    GRID,
    gru_minus_srn(
        "accuracy",
        np.subtract(*of_both_cells("accuracy", "accuracy")),
        np.hypot(*of_both_cells("accuracy_sd", "accuracy")) / np.sqrt(EACH_CELL),
    ),
    ("04_adjectives", "gru-minus-srn"),
)
direction_gap = Claim(
    "A GRU's offsets have more consistent directions than an SRN's",
    "gap in mean cosine",
    GRID,
    gru_minus_srn("direction", kim["gru_minus_srn"]["direction"]),
    ("07_controls", "offsets-untrained", {"Measure": "direction"}),
)
learnt = exactly(of_both_cells("accuracy", "dev_accuracy").mean())
between_cells = [
    Claim(
        "Both cells learn the development set",
        "accuracy above 0.9",
        GRID,
        [Evidence(r, over_seeds(t.dev_accuracy), learnt) for r, t in grids.items()],
        ("04_adjectives", "accuracy"),
        (0.9, np.inf),
    ),
    accuracy_gap,
    Claim(
        "No SRN generalises perfectly",
        "the best one's accuracy",
        "70 SRNs of ours in each reading",
        [
            Evidence(
                reading,
                exactly(table.accuracy[table.cell == "srn"].max()),
                exactly(kim["best_srn"]),
                seeds=table.accuracy[table.cell == "srn"]
                .round(2)
                .unique()
                .tolist(),
            )
            for reading, table in grids.items()
        ],
        ("04_adjectives", "accuracy"),
        (-np.inf, 1),
    ),
    direction_gap,
    Claim(
        "They also have more consistent magnitudes",
        "gap, in units of length",
        GRID,
        gru_minus_srn("magnitude", kim["gru_minus_srn"]["magnitude"]),
        ("04_adjectives", "gru-minus-srn"),
        unit="length",
    ),
]
as_in_paper = correlations("r")
size_fixed = correlations("r, hidden size fixed", given="hidden")
by_rank = correlations("r of ranks, hidden size fixed", given="hidden", rank=True)

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# The evidence on their claims about SCAN, and on their conjectures.
EACH_N = kim["models"]["each_n"]
table3 = pd.DataFrame(kim["table3"]).set_index("n")
first = pw.stored("scan")
best = pw.stored("scan-best")
greedy = {"first": first, "best": best}
full = greedy | {"beams": best.assign(accuracy=best.beam_accuracy)}
carried_on = {"long": pw.stored("scan-long"), "longer": pw.stored("scan-longer")}
SHORT = {"direction": "dir.", "magnitude": "magn."}
SCAN = f"our {len(first)} models in each of two readings"


def on_sweep(name, sweep, rows, against):
    """The mean r over some rows of the paper's Table 3, each counting equally."""
    groups = {n: sweep if n == "all" else sweep[sweep.n == int(n)] for n in rows}
    in_regime = all(
        is_like(models.accuracy, table3.accuracy[n], table3.sd[n])
        for n, models in groups.items()
    )
    found = []
    for measure in ("direction", "magnitude"):
        ours = [correlation(g, measure, against) for g in groups.values()]
        printed = table3[f"r_{measure}"]
        if against == "n":
            printed = {"all": kim["r_with_n"][measure]}
        paper = [
            from_r(printed[n], EACH_N * (4 if n == "all" else 1)) for n in rows
        ]
        if len(rows) > 1:
            ours, paper = [mean_of(ours)], [mean_of(paper)]
        label = f"{name}, {SHORT[measure]}"
        found.append(Evidence(label, *ours, *paper, in_regime=in_regime))
    return found


def on_scan(rows, against="accuracy", sweeps=full):
    lanes = []
    for name, sweep in sweeps.items():
        lanes += on_sweep(name, sweep, rows, against)
    return lanes


scan_figure = ("05_scan", "scan-correlations")
scan_all = Claim(
    "On SCAN, consistency goes with accuracy across all models",
    "r",
    SCAN,
    on_scan(["all"]),
    scan_figure,
)
scan_within = Claim(
    "On SCAN, it still does with n held fixed, up to n = 16",
    "mean of three r",
    SCAN,
    on_scan(["4", "8", "16"]),
    scan_figure,
)
about_scan = [
    scan_all,
    Claim(
        "Consistency rises with n",
        "r",
        SCAN,
        on_scan(["all"], "n", greedy),
        scan_figure,
    ),
    scan_within,
    Claim(
        "At n = 32 the trend reverses",
        "r",
        f"our {EACH_N} models in each of two readings, some trained for longer",
        on_scan(["32"], sweeps=full | carried_on),
        ("05_scan", "scan-reversal"),
        NEGATIVE,
    ),
]


def between(better, worse, measure="accuracy", placebo=None):
    """Two tables of models, in each reading and at each size that the first has."""
    found = []
    for reading, ones in better.groupby("reading", sort=False):
        others = worse[(worse.reading == reading) & worse.hidden.isin(ones.hidden)]
        controls = {}
        if placebo is not None:
            rivals = placebo[placebo.reading == reading]
            controls["on nouns"] = rivals[measure].mean() - others[measure].mean()
        found.append(contrast(reading, ones, others, measure, controls=controls))
    return found


usual = stored_readings()
identity = stored_readings("starts").query("cell == 'srn-identity'")
same_sizes = usual.query("reading != 'both-ways' or hidden <= 64")
biased = stored_readings("overwriting")
penalised = stored_readings("penalty")
on_nouns = stored_readings("placebos").query("penalise == 'nouns' and penalty == 1")

identity_gap = Claim(
    "Our addition: an SRN generalises better from an identity start",
    "gap in accuracy",
    "our SRNs, in each reading",
    between(identity, usual.query("cell == 'srn'")),
    ("06_why_offsets", "starts"),
)
conjectures = [
    Claim(
        "The GRU's advantage needs its gates",
        "its accuracy, minus that of an SRN with an identity start",
        "our models, in each reading",
        between(same_sizes.query("cell == 'gru'"), identity),
        ("06_why_offsets", "starts"),
    ),
    identity_gap,
    Claim(
        "Forgetting makes offsets more consistent",
        "gap in mean cosine, for a GRU that starts by forgetting more",
        "20 GRUs of each kind, in two readings",
        between(
            biased.query("update_bias == -4"),
            biased.query("update_bias == 0"),
            "direction",
        ),
        ("06_why_offsets", "overwriting"),
    ),
    Claim(
        "A push towards consistent offsets helps a network generalise",
        "gap in accuracy, from a penalty of weight 1",
        "20 SRNs of each kind, in two readings",
        between(
            penalised.query("penalty == 1"),
            penalised.query("penalty == 0"),
            placebo=on_nouns,
        ),
        ("06_why_offsets", "penalty"),
    ),
]

# %% [markdown]
# ## At a glance
#
# A row has one lane for each **setting**: our two transformers, the four readings of
# the adjective data, or a sweep and a measure on SCAN. A claim is shown in a lane if
# our whole interval lies in the shaded range. A lane is faded, and does not count,
# where our models' accuracy is unlike the paper's.


# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Draw the figure.
def draw(claims, caption, name):
    show(board(claims), caption, name, table=numbers(claims))


headlines = [digit_order, inner_r, inner_gap, own_code]
headlines += [accuracy_gap, direction_gap, as_in_paper[0], identity_gap]
headlines += [scan_all, scan_within]
draw(
    headlines,
    """Most of the papers' numbers come out again, but so they do for controls that
    have learnt nothing. The main claims, from the boards below. Bars are 95%
    intervals.""",
    "headlines",
)

# %% [markdown]
# ## Arithmetic, on the authors' own models
#
# [Russin et al. (2021)](https://arxiv.org/abs/2105.08961) released the correlation
# at every layer, head and position of their two models. So their correlational
# claims can be judged on those models first, and then on ours by the same statistic:
# the mean over heads of the last layer's queries. We keep the twelve **inner**
# operators apart from the six outermost, whose result is just the answer.
#
# There are two controls. One is our networks before training. The other is the
# **bare digits**: each operator's "vector" is its own constituent's digits, side by
# side. That control is handed the parse, but does no arithmetic. The release has no
# untrained models and no single problems, so both controls, and the width of the
# authors' intervals, are measured on our problem sets, which are of about the same
# size.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Draw the figure.
draw(
    on_the_release,
    """The correlations are there in the authors' models, but the bare digits give
    most of those at inner operators too. Our intervals cover seeds and problems. The
    authors' cover problems, as they have one model of each kind.""",
    "release-board",
)

# %% [markdown]
# ## Arithmetic, where weights are needed
#
# The paper's printed summaries pool the raw pairs of all heads and sets, which the
# release cannot give. Here we pool ours in the same way, beside the printed figures.
# The paper gives no number for its regressions but p < 0.001, so we show each
# interaction over its standard error.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Draw the figure.
draw(
    needing_weights,
    """The paper's own tests come out as it reports, and a test that no control
    passes agrees that inner results are encoded. The verdicts are on our models
    alone.""",
    "arithmetic-board",
)
say_stored("controls")

# %% [markdown]
# ## Adjectives
#
# [Kim and Linzen (2019)](https://scholar.google.com/scholar?q=%22Compositionality+as+Directional+Consistency+in+Sequential+Neural+Networks%22)
# released no results that we could find, so from here on every verdict is on our
# reconstruction. Intervals are over models. Where the paper prints a gap with no
# spread, we lend it the spread of ours.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Draw the figure.
draw(
    between_cells,
    """The differences between the cells replicate, but the one in direction is there
    before training. A tick is one seed's gap, as a mean over hidden sizes, or one
    SRN's accuracy.""",
    "offsets-board",
)

# %% [markdown]
# Within a cell, the paper correlates consistency with accuracy over models of all
# seven hidden sizes. We do the same. Size moves both, so we also hold it fixed, and
# then use ranks, so that no one model can decide the result. The paper has no figure
# for those two.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Draw the figure.
within_cells = [c for row in zip(as_in_paper, size_fixed, by_rank) for c in row]
draw(
    within_cells,
    """Among GRUs, the link between direction and accuracy depends on how the data
    set is read. Each claim three ways. "No link" means an r between −0.3 and
    0.3.""",
    "within-board",
)

# %% jupyter={"source_hidden": true} tags=["remove-input"]
# Text.
say(f"""
Over all its SRNs the paper finds an r of {kim["table2"]["srn"]["direction"]:.2f}. That
has no row, because the paper itself puts it down to models that scored below the
majority class. Without them it finds {kim["srn_direction_above_majority"]:.2f}, and we
find {as_in_paper[2].evidence[0].ours} in the one-way reading. The paper does not say
how many SRNs were left, so its interval is drawn for all 70, which is too narrow.
""")

# %% [markdown]
# ## SCAN
#
# The lanes are [that chapter's](05_scan.ipynb) sweeps, by direction and by
# magnitude. "Beams" is the best reading, with an answer counted right if it is in
# any of five beams.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Draw the figure.
draw(
    about_scan,
    """The pooled correlations replicate. Up to n = 16, no sweep matches the paper's
    accuracy throughout, though the best misses only narrowly. Counted anyway, that
    verdict would be mixed. No sweep shows the reversal, though the lanes that count
    are scored by beams, or trained for longer than the paper's.""",
    "scan-board",
)

# %% [markdown]
# ## The paper's conjectures
#
# These have no published number. [Why would a word be an offset?](06_why_offsets.ipynb)
# tests them by changing the networks.

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Draw the figure.
draw(
    conjectures,
    """An identity start closes most of the gap between the cells, and forgetting makes
    offsets less consistent. The penalty helps, but as much when it is put on nouns.""",
    "conjectures-board",
)

# %% [markdown]
# ## The rule
#
# Each claim says that a quantity lies in some range, most often "above zero". Only
# the settings in the paper's **regime** count: for a correlation with accuracy, our
# models' mean accuracy must be within one of the paper's standard deviations of its
# mean.
#
# | Verdict | When |
# |---|---|
# | holds | it is shown in every setting that counts |
# | holds, but so does a control | the same, and in some setting a control gives at least half of the quantity |
# | mixed | it is shown in some settings, but not in all |
# | does not hold | it is shown in none, and refuted in most |
# | undecided | it is shown in none, but our intervals are too wide to refute it |
# | not testable here | no setting counts |

# %%
show_source(verdicts.is_shown, verdicts.is_refuted, verdicts.verdict)

# %% [markdown]
# We wrote this rule after seeing results, and "half" and "one standard deviation"
# are our choices. So here is every verdict that would change under other ones.


# %%
def other_verdicts(one):
    everywhere = [replace(lane, in_regime=True) for lane in one.evidence]
    return {
        "claim": f"{one.text} ({one.quantity})",
        "our rule": verdicts.verdict(one.evidence, one.claimed),
        "a quarter": verdicts.verdict(one.evidence, one.claimed, 0.25),
        "three quarters": verdicts.verdict(one.evidence, one.claimed, 0.75),
        "any accuracy": verdicts.verdict(everywhere, one.claimed),
    }


claims = on_the_release + needing_weights + between_cells + within_cells
claims += about_scan + conjectures
choices = pd.DataFrame(map(other_verdicts, claims)).set_index("claim")
changed = choices[choices.nunique(axis=1) > 1]
print(f"{len(changed)} of {len(choices)} verdicts change under some other choice")

# %% jupyter={"source_hidden": true} tags=["hide-input"]
# Draw the table.
moves = changed.melt("our rule", None, "choice", "verdict", ignore_index=False)
moves = moves[moves.verdict != moves["our rule"]]
moves = moves.assign(change=moves.choice + ": " + moves.verdict)
show(
    moves[["our rule", "change"]],
    """The verdicts that rest on our choices. A control's share is set to a quarter
    or to three quarters, or every setting counts, at any accuracy.""",
    "sensitivity",
)

# %% jupyter={"source_hidden": true} tags=["remove-input", "remove-output"]
# Claims.
HOLDING = (verdicts.HOLDS, verdicts.CONTROL_TOO)
claim(
    sum(c.verdict in HOLDING for c in headlines) > len(headlines) / 2
    and sum(c.verdict == verdicts.CONTROL_TOO for c in headlines) >= 3,
    "most numbers come out again, also for controls",
)
claim(
    {c.verdict_on_authors for c in on_the_release[2:5]} == {verdicts.CONTROL_TOO},
    "the bare digits give most of the authors' correlations at inner operators",
)
claim(
    all(c.verdict in HOLDING for c in needing_weights if "pooled" in c.quantity)
    and all(c.verdict in HOLDING for c in needing_weights if "regression" in c.text)
    and own_code.verdict == verdicts.HOLDS,
    "the paper's tests and the leftover test pass",
)
claim(
    accuracy_gap.verdict == verdicts.HOLDS
    and direction_gap.verdict == verdicts.CONTROL_TOO,
    "the cells differ, in direction before training too",
)
claim(
    scan_all.verdict == verdicts.HOLDS
    and scan_within.verdict == verdicts.NOT_TESTABLE
    and about_scan[-1].verdict == verdicts.FAILS,
    "on SCAN the pooled correlations hold, and the reversal does not",
)
off = (best.groupby("n").accuracy.mean().rename(str) - table3.accuracy) / table3.sd
claim(
    off[["4", "8", "16"]].abs().max() < 1.1
    and other_verdicts(scan_within)["any accuracy"] == verdicts.MIXED,
    "the best reading narrowly misses a mixed verdict",
)
counted = {e.setting.split(",")[0] for e in about_scan[-1].evidence if e.counts}
claim(counted == {"beams", "long", "longer"}, "only those count for the reversal")
claim(
    [c.verdict for c in conjectures[2:]] == [verdicts.FAILS, verdicts.CONTROL_TOO]
    and sum(e.ours.value for e in conjectures[0].evidence)
    < sum(e.ours.value for e in accuracy_gap.evidence) / 4,
    "the conjectures come out in those ways",
)
claim(
    {c.verdict for c in within_cells[:3]} == {verdicts.MIXED},
    "the link among GRUs depends on the reading",
)
