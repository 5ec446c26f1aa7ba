import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import comimp_nb as ci


def test_rules_match_a_calculation_by_hand():
    row = ci.pool([1.0, 2.0, 3.0], [0.5, 1.0, 1.5], df=20).iloc[0]
    total, share = 1 + 4 / 3, 4 / 7
    df = 1 / (share**2 / 2 + 23 / (21 * 20 * (1 - share)))
    assert (row.estimate, row.within_variance, row.between_variance) == (2, 1, 1)
    assert row.se == pytest.approx(total**0.5)
    assert row.df == pytest.approx(df)
    assert row.fmi == pytest.approx((4 / 3 + 2 / (df + 3)) / (4 / 3 + 1))
    assert (row.low, row.high) == pytest.approx(stats.t.interval(0.95, df, 2, total**0.5))
    assert row.p == pytest.approx(2 * stats.t.sf(2 / total**0.5, df))


def test_identical_draws_give_the_ordinary_interval():
    row = ci.pool([3.0, 3.0], [4.0, 4.0], level=0.9).iloc[0]
    assert (row.low, row.high) == pytest.approx(stats.norm.interval(0.9, 3, 2))
    assert row.fmi == 0


def test_every_form_of_input_agrees(cohort):
    fits = [smf.ols("y ~ x0 + x1", cohort(50, numeric=True)).fit() for _ in range(4)]
    expected = ci.pool(fits)
    assert list(expected.index) == ["Intercept", "x0", "x1"]
    assert (expected.df < 47).all()
    for same in (
        ci.pool([(fit.params, fit.cov_params()) for fit in fits], df=47),
        ci.pool(((fit.params, fit.bse[::-1] ** 2) for fit in fits), df=47),
        ci.pool(pd.DataFrame([f.params for f in fits]), np.array([f.bse**2 for f in fits]), df=47),
    ):
        pd.testing.assert_frame_equal(same, expected)


def test_a_multinomial_model_gives_a_row_for_each_term_and_outcome(cohort):
    tables = [cohort(90).assign(y=np.arange(90) % 3) for _ in range(2)]
    assert len(ci.pool([smf.mnlogit("y ~ x0", table).fit(disp=False) for table in tables])) == 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1.0], [1.0]), "at least 2"),
        (([1.0, 2.0],), "estimates and the variances"),
        (([1.0, 2.0], [1.0]), "one of each"),
        (([1.0, 2.0], [1.0, -1.0]), "Draw 2"),
        (([1.0, np.nan], [1.0, 1.0]), "Draw 2"),
        (([{"a": 1}, {"b": 1}], [{"a": 1}, {"b": 1}]), "same terms"),
        (([[1, 2], [1, 2]], [[1], [1]]), "one variance for each"),
        ((["a", "b"], [1, 1]), "must be numbers"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ci.ComImpError, match=message):
        ci.pool(*arguments)


@settings(derandomize=True, deadline=None, database=None, max_examples=30)
@given(st.lists(st.tuples(st.floats(-1e3, 1e3), st.floats(1e-3, 1e3)), min_size=2, max_size=9))
def test_pooling_never_narrows_an_interval(draws):
    row = ci.pool(draws, df=30).iloc[0]
    assert row.high - row.low >= 2 * 1.96 * np.sqrt(row.within_variance)
    assert 0 <= row.fmi <= 1
