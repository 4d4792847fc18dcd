"""Comparing and correlating across models, with 95% intervals."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.multitest import multipletests

Z_95 = 1.96  # a 95% interval reaches this many standard errors to each side
CONSTANT = 1e-12  # a column with a smaller standard deviation has no correlation
LARGEST_R = 1 - 1e-15  # so that Fisher's transform stays finite


class Estimate(NamedTuple):
    """A value, its 95% interval, and a two-sided p against zero."""

    value: float
    low: float
    high: float
    p: float

    def __format__(self, spec: str) -> str:
        spec = spec or "z.2f"
        return f"{self.value:{spec}} [{self.low:{spec}}, {self.high:{spec}}]".replace("-", "−")

    def __neg__(self) -> "Estimate":
        return Estimate(-self.value, -self.high, -self.low, self.p)


UNDEFINED = Estimate(np.nan, np.nan, np.nan, np.nan)


def from_error(value: float, error: float, freedom: float = np.inf) -> Estimate:
    """value ± t · error, where t is Student's for that many degrees of freedom."""
    reach = float(stats.t.ppf(0.975, freedom)) * error
    p = 2 * stats.t.sf(abs(value) / error, freedom) if error else float(value == 0)
    return Estimate(value, value - reach, value + reach, p)


def over_seeds(values: Any, problem_error: float = 0) -> Estimate:
    """The mean of n seeds' values, with an interval that covers new seeds and new problems.

        error² = Var[values] / n + problem_error²

    All seeds meet the same problems, so their spread cannot show `problem_error`, the standard
    error of their mean from resampling problems. The degrees of freedom are Satterthwaite's.
    """
    values = pd.Series(values).dropna().to_numpy()
    if len(values) < 2:
        return UNDEFINED
    from_seeds = values.var(ddof=1) / len(values)
    variance = from_seeds + problem_error**2
    freedom = (len(values) - 1) * (variance / from_seeds) ** 2 if from_seeds else np.inf
    return from_error(values.mean(), np.sqrt(variance), freedom)


def difference(a: Any, b: Any, draws: int = 2000, seed: int = 0) -> Estimate:
    """mean(a) - mean(b), with a bootstrap interval and Mann and Whitney's p."""
    a = pd.Series(a).dropna().to_numpy()
    b = pd.Series(b).dropna().to_numpy()
    if min(len(a), len(b)) < 2:
        return UNDEFINED
    rng = np.random.default_rng(seed)
    means_of_a = rng.choice(a, (draws, len(a))).mean(axis=1)
    means_of_b = rng.choice(b, (draws, len(b))).mean(axis=1)
    low, high = np.quantile(means_of_a - means_of_b, [0.025, 0.975])
    return Estimate(a.mean() - b.mean(), low, high, stats.mannwhitneyu(a, b).pvalue)


def from_r(r: float, models: int, groups: int = 1) -> Estimate:
    """Fisher's interval for a correlation over models, with that many groups' means taken out.

    tanh(artanh(r) ± 1.96 / sqrt(models - groups - 2))
    """
    freedom = models - groups - 1
    if freedom < 2:
        return UNDEFINED
    r = float(np.clip(r, -LARGEST_R, LARGEST_R))
    reach = Z_95 / np.sqrt(freedom - 1)
    t = r * np.sqrt(freedom / (1 - r**2))
    p = 2 * stats.t.sf(abs(t), freedom)
    return Estimate(r, np.tanh(np.arctanh(r) - reach), np.tanh(np.arctanh(r) + reach), p)


def correlation(
    table: pd.DataFrame, x: str, y: str, given: str | list[str] | None = None, rank: bool = False
) -> Estimate:
    """Pearson's r of two columns. With `given`, each group's own means are taken out first.

    With `rank`, values are replaced by their ranks within their group, so that neither one odd
    model nor one widely spread group can decide the result. Without groups, that is Spearman's r.
    """
    table = table.dropna(subset=[x, y])
    group = np.zeros(len(table)) if given is None else table.groupby(given).ngroup().to_numpy()
    columns = table[[x, y]]
    if rank:
        columns = columns.groupby(group).rank(pct=True)
    centred = columns - columns.groupby(group).transform("mean")
    if not (centred.std() > CONSTANT).all():
        return UNDEFINED
    return from_r(centred[x].corr(centred[y]), len(table), len(set(group)))


def mean_of(estimates: Sequence[Estimate]) -> Estimate:
    """The plain mean of independent estimates: error = sqrt(sum of errors²) / count.

    Each counts equally, however widely its group is spread. Undefined ones are left out.
    """
    defined = [estimate for estimate in estimates if not np.isnan(estimate.value)]
    if not defined:
        return UNDEFINED
    errors = [(estimate.high - estimate.low) / (2 * Z_95) for estimate in defined]
    value = float(np.mean([estimate.value for estimate in defined]))
    return from_error(value, float(np.linalg.norm(errors)) / len(defined))


def corrected(p: Any) -> np.ndarray:
    """Holm-Sidak p-values for a family of tests. Undefined ones stay so, and do not count."""
    p = np.array(p, dtype=float)
    defined = ~np.isnan(p)
    if defined.any():
        with np.errstate(divide="ignore"):
            p[defined] = multipletests(p[defined], method="holm-sidak")[1]
    return p


def correlations_with_accuracy(
    table: pd.DataFrame, by: str, measures: Sequence[str], given: str | None = None
) -> pd.DataFrame:
    """A row for each group and measure, with p corrected over the whole table."""
    rows = []
    for name, group in table.groupby(by, sort=False):
        for measure in measures:
            estimate = correlation(group, measure, "accuracy", given)
            where = {by: name, "measure": measure, "models": group.accuracy.count()}
            rows.append(where | estimate._asdict())
    found = pd.DataFrame(rows).rename(columns={"value": "r"})
    return found.assign(p=corrected(found.p))
