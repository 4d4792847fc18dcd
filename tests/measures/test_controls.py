import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import pdist
from statsmodels.stats.multitest import multipletests

import partwhole as pw
from partwhole.measures import controls, inference, tensor_products

RNG = np.random.default_rng(0)
OPERANDS = RNG.integers(10, size=(2, 200)).astype(float)
SUM = OPERANDS.sum(axis=0)
NOISE = 0.3 * RNG.normal(size=(200, 2))
ONLY_OPERANDS, WITH_SUM = OPERANDS.T + NOISE, np.column_stack([OPERANDS.T + NOISE, 2 * SUM])


def test_operands_alone_pass_rsa_but_not_the_controls():
    assert pw.rsa(ONLY_OPERANDS, SUM) > 0.4
    assert abs(controls.partial_rsa(ONLY_OPERANDS[None], SUM, OPERANDS)[0]) < 0.1
    assert controls.equal_results(ONLY_OPERANDS[None], SUM, OPERANDS) == pytest.approx(
        0.5, abs=0.08
    )


def test_a_planted_sum_passes_the_controls():
    assert controls.partial_rsa(WITH_SUM[None], SUM, OPERANDS) > 0.8
    assert controls.equal_results(WITH_SUM[None], SUM, OPERANDS) > 0.95


def test_bootstrap_agrees_with_resampling_and_reranking():
    vectors, values, rng = WITH_SUM[:80] + 9 * NOISE[:80, :1], SUM[:80], np.random.default_rng(1)
    plain = []
    for drawn in rng.integers(80, size=(400, 80)):
        apart = pdist(drawn[:, None]) > 0
        plain.append(
            stats.spearmanr(pdist(vectors[drawn])[apart], pdist(values[drawn, None])[apart])[0]
        )
    fast = controls.rsa_bootstrap(vectors[None], values[None], 1000)
    assert fast[0].item() == pytest.approx(pw.rsa(vectors, values), abs=1e-5)
    assert fast.mean() == pytest.approx(np.mean(plain), abs=0.01)
    assert fast.std() == pytest.approx(np.std(plain), rel=0.2)


def test_bootstrap_is_quiet_on_noise():
    vectors = np.random.default_rng(2).normal(size=(200, 50, 6))
    draws = controls.rsa_bootstrap(vectors, SUM[None, :50], 200)[..., 0]
    p = [inference.from_error(d[0], d[1:].std(ddof=1)).p for d in draws.T]
    assert np.mean(np.less(p, 0.05)) <= 0.07


def test_read_out_finds_a_planted_value_but_not_a_shuffled_or_memorised_one():
    values = np.array([SUM, np.random.default_rng(3).permutation(SUM)])
    found = controls.read_out(WITH_SUM, values, OPERANDS.T)
    assert found[0] > 0.95 > 0.05 > found[1]
    lookup = np.eye(100)[(OPERANDS.T @ [10, 1]).astype(int)]
    assert controls.read_out(lookup, values, OPERANDS.T)[0] < 0.05


def test_correlation_matches_scipy_and_removes_a_confound():
    group = np.repeat(np.arange(4), 50)
    table = pd.DataFrame({"g": group, "x": group + NOISE[:, 0], "y": group + NOISE[:, 1]})
    plain = stats.pearsonr(table.x, table.y)
    expected = plain.statistic, *plain.confidence_interval(), plain.pvalue
    assert inference.correlation(table, "x", "y") == pytest.approx(expected, rel=1e-4)
    within = inference.correlation(table, "x", "y", given="g")
    assert within.low < 0 < within.high
    assert inference.correlation(table.assign(y=table.x - 5 * group), "x", "y", "g").value > 0.99
    assert np.isnan(inference.correlation(table.assign(y=1.0), "x", "y").value)


def test_difference_and_correction():
    assert inference.difference(NOISE[:, 0] + 1, NOISE[:, 1]).low > 0.8
    assert inference.difference(*NOISE.T).p > 0.05
    expected = multipletests([0.01, 0.04], method="holm-sidak")[1]
    np.testing.assert_allclose(
        inference.corrected([0.01, np.nan, 0.04]), np.insert(expected, 1, np.nan)
    )


def test_tensor_product_fit_recovers_its_own_scheme_and_not_noise():
    rng = np.random.default_rng(0)
    sentences = sorted(
        {" ".join(rng.choice(list("abcde"), rng.integers(3, 7))) for _ in range(900)}
    )
    held_out, scheme = rng.random(len(sentences)) < 0.2, "place from the end"
    planted = tensor_products.encode(sentences, scheme)
    both = np.stack([planted, rng.normal(size=planted.shape)])
    scores = tensor_products.fit(sentences, both, scheme, held_out)[1]
    assert scores[0] == pytest.approx(1)
    assert scores[1] < 0.02
    assert tensor_products.fit(sentences, both, "one role", held_out)[1][0] < 0.5


def test_read_out_is_the_same_for_long_vectors_and_safe_on_odd_values():
    x = np.random.default_rng(4).normal(size=(30, 50))
    penalty = controls.RIDGE * (x**2).sum() / 50
    plain = np.linalg.solve(x.T @ x + penalty * np.eye(50), x.T @ SUM[:30])
    np.testing.assert_allclose(controls._ridge(x, SUM[:30]), plain)
    values = np.array([SUM, np.ones(200)])
    two_groups = controls.read_out(WITH_SUM, values, OPERANDS[0] % 2)
    assert two_groups[0] > 0.9 and np.isnan(two_groups[1])
    assert np.isnan(controls.read_out(WITH_SUM, values, np.zeros(200))).all()


def test_partial_rsa_matches_two_plain_regressions():
    def ranked(columns):
        return stats.rankdata(pdist(columns))

    given = [ranked(operand[:, None]) for operand in OPERANDS] + [ranked(OPERANDS.T)]
    given = np.column_stack([*given, np.ones(len(given[0]))])
    vectors = WITH_SUM + 9 * NOISE[:, :1]
    ranks = np.column_stack([ranked(vectors), ranked(SUM[:, None])])
    left = ranks - given @ np.linalg.lstsq(given, ranks)[0]
    found = controls.partial_rsa(vectors[None], SUM, OPERANDS)
    assert found == pytest.approx(np.corrcoef(left.T)[0, 1], abs=1e-6)


def test_equal_results_takes_any_number_of_operands():
    three = np.vstack([OPERANDS, OPERANDS[0, ::-1]])
    total = three.sum(axis=0)
    assert controls.equal_results(total[None, :, None], total, three) == 1
    assert np.isnan(controls.equal_results(WITH_SUM[None], -OPERANDS[0], OPERANDS[:1]))


def test_rank_correlation_is_spearmans_and_resists_one_odd_model():
    table = pd.DataFrame(NOISE[:70], columns=["x", "y"]).assign(g=np.arange(70) % 7)
    found = inference.correlation(table, "x", "y", rank=True)
    assert found.value == pytest.approx(stats.spearmanr(table.x, table.y).statistic)
    table.loc[0, ["x", "y"]] = 20
    assert inference.correlation(table, "x", "y", "g").low > 0.8
    assert inference.correlation(table, "x", "y", "g", rank=True).low < 0


def test_an_interval_over_seeds_is_students_and_widens_with_problems():
    values = [0.05, 0.15, 0.085]
    plain = stats.ttest_1samp(values, 0)
    expected = np.mean(values), *plain.confidence_interval(), plain.pvalue
    assert inference.over_seeds(values) == pytest.approx(expected)
    alike = inference.over_seeds([1.0, 1.0, 1.0], problem_error=0.1)
    assert alike.high == pytest.approx(1.196, abs=1e-3)
    assert np.isnan(inference.over_seeds([1.0]).value)


def test_intervals_over_seeds_and_problems_cover_the_truth():
    rng = np.random.default_rng(5)
    runs = rng.normal(size=(400, 3)) + rng.normal(scale=0.5, size=(400, 1))
    found = [inference.over_seeds(values, problem_error=0.5) for values in runs]
    assert 0.92 < np.mean([e.low < 0 < e.high for e in found]) < 0.99


def test_a_mean_of_estimates_weighs_each_alike():
    narrow, wide = inference.from_error(0.0, 0.3), inference.from_error(1.0, 0.4)
    found = inference.mean_of([narrow, wide, inference.UNDEFINED])
    assert found == pytest.approx(inference.from_error(0.5, 0.25), rel=1e-3)
    assert (-found).low == -found.high
