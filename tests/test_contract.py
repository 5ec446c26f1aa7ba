"""What every imputer and estimator promises."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone, is_classifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.utils.estimator_checks import check_estimator

import comimp_nb as ci

QUICK = {"mice": {"max_iter": 1}, "forest": {"n_estimators": 2}, "gain": {"n_steps": 5}}
IMPUTERS = [kind(**QUICK.get(name, {})) for name, kind in ci.impute.IMPUTERS.items()]
TRANSFORMERS = [*IMPUTERS, ci.ComImp(), ci.PCAI()]
ESTIMATORS = [
    *TRANSFORMERS,
    ci.ComImp("gaussian", reduce=0.9),
    ci.PIC(LogisticRegression(), "gaussian"),
    ci.PIC(Ridge(), "gaussian", reduce_missing=True),
    ci.PooledClassifier(LogisticRegression(), imputer="gaussian", folds=2),
    ci.PooledRegressor(Ridge(), imputer="gaussian", folds=2),
]
SHAPES = {"tall": (60, 6), "wide": (16, 18)}


def every(estimators):
    return pytest.mark.parametrize("estimator", estimators, ids=lambda e: "".join(repr(e).split()))


def stacked(shape="tall"):
    """Two sources that each lack two columns, with a few scattered gaps; and a signal."""
    rows, columns = SHAPES[shape]
    rng = np.random.default_rng(0)
    signal = rng.normal(size=rows)
    X = signal[:, None] + 0.5 * rng.normal(size=(rows, columns))
    X[: rows // 2, 2:4] = X[rows // 2 :, 4:6] = X[::7, 1] = np.nan
    return X, signal


def fitted(estimator, X, signal):
    return clone(estimator).fit(X, signal > 0 if is_classifier(estimator) else signal)


def output(estimator, X):
    method = next(m for m in ("predict_proba", "predict", "transform") if hasattr(estimator, m))
    return getattr(estimator, method)(X)


@every(ESTIMATORS)
@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_own_checks(estimator):
    check_estimator(estimator)


@every(ESTIMATORS)
@pytest.mark.parametrize("shape", SHAPES)
def test_a_row_gets_the_same_result_alone_and_after_a_reload(estimator, shape):
    X, signal = stacked(shape)
    model = fitted(estimator, X[:-2], signal[:-2])
    rows = np.vstack([X, np.full(X.shape[1], np.nan), X[-1]])
    rows[-1, 0] = np.nan  # a gap where training had none
    together = output(model, rows)
    assert np.isfinite(together).all()
    reloaded = pickle.loads(pickle.dumps(model))
    for row in (0, 9, -3, -2, -1):
        assert_allclose(output(reloaded, rows[[row]])[0], together[row], rtol=1e-6, atol=1e-6)


@every(ESTIMATORS)
def test_the_same_seed_gives_the_same_result_and_the_input_is_untouched(estimator):
    X, signal = stacked()
    X.flags.writeable = False
    first, second = (output(fitted(estimator, X, signal), X) for _ in range(2))
    assert_array_equal(first, second)


@every(TRANSFORMERS)
@pytest.mark.parametrize("shape", SHAPES)
def test_observed_cells_and_odd_columns_are_kept(estimator, shape):
    X, _ = stacked(shape)
    constant = np.where(np.isnan(X[:, 2]), np.nan, 0.1)
    X = np.column_stack([X, constant, np.full(len(X), np.nan)])
    filled = clone(estimator).fit_transform(X)
    assert_array_equal(filled[~np.isnan(X)], X[~np.isnan(X)])
    assert np.isfinite(filled).all()
    assert_allclose(filled[:, -1], 0, atol=1e-12)


@every(TRANSFORMERS)
@pytest.mark.parametrize(
    "X",
    [
        [[1, np.nan, 3]],
        [[1], [np.nan], [2]],
        [[np.nan, np.nan]] * 3,
        [[1, np.nan], [np.nan, 2]] * 2,
    ],
    ids=["one row", "one column", "only gaps", "no overlap"],
)
def test_tiny_tables(estimator, X):
    assert np.isfinite(clone(estimator).fit_transform(X)).all()


@every(TRANSFORMERS)
def test_frames_keep_their_names(estimator):
    frame = pd.DataFrame(stacked()[0], columns=list("abcdef")).iloc[::-1]
    with config_context(transform_output="pandas"):
        filled = clone(estimator).fit_transform(frame)
    assert filled.columns.equals(frame.columns)
    assert filled.index.equals(frame.index)
    assert_allclose(filled, clone(estimator).fit_transform(frame))


@pytest.mark.parametrize("name", [name for name in ci.impute.IMPUTERS if name != "mean"])
def test_every_name_beats_the_mean_whatever_the_units(name):
    rng = np.random.default_rng(0)
    scale = np.array([1e-4, 1, 1e5, 30])
    truth = (50 + rng.normal(size=(150, 1)) + 0.4 * rng.normal(size=(150, 4))) * scale
    X = truth.copy()
    X[:75, 0] = X[75:, 2] = np.nan
    errors = [
        np.linalg.norm((ci.ComImp(imputer).fit_transform(X) - truth) / scale)
        for imputer in (name, "mean")
    ]
    assert errors[0] < 0.9 * errors[1]


@pytest.mark.parametrize(
    "imputer",
    [
        ci.impute.SoftImputer(max_iter=0),
        ci.impute.SoftImputer(shrinkage=-1),
        ci.impute.KNNImputer(n_neighbors=2.5),
        ci.impute.MiceImputer(max_rows=0),
        ci.impute.ForestImputer(n_estimators="many"),
        ci.impute.GainImputer(alpha=None),
    ],
    ids=repr,
)
def test_an_impossible_setting_is_named(imputer):
    for estimator in (imputer, ci.ComImp(imputer)):
        with pytest.raises(ci.ComImpError, match="must be"):
            estimator.fit_transform(stacked()[0])
