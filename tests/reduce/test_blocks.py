import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

import comimp_nb as ci
from comimp_nb.reduce import BlockReducer, Projection


def stack(rows=60, own=6, seed=0):
    """Two sources: two shared columns, then `own` columns of each, in mixed units."""
    rng = np.random.default_rng(seed)
    width = 2 + 2 * own
    X = rng.normal(size=(rows, 3)) @ rng.normal(size=(3, width))
    X = (X + 0.3 * rng.normal(size=X.shape)) * 10.0 ** rng.integers(-2, 4, width)
    source = np.arange(rows) % 2
    X[source == 1, 2 : 2 + own] = X[source == 0, 2 + own :] = np.nan
    return X, source


@pytest.mark.parametrize("keep", [0.9, 2])
@pytest.mark.parametrize("own", [6, 80])
def test_two_sources_follow_algorithm_2(own, keep):
    X, source = stack(own=own)
    reducer = BlockReducer(keep).fit(X[:40], source[:40])
    assert reducer.kept_.tolist() == [0, 1]
    expected = []
    for code, columns in enumerate([slice(2, 2 + own), slice(2 + own, None)]):
        pca = make_pipeline(StandardScaler(), PCA(keep)).fit(X[code:40:2, columns])
        scores = np.full((len(X), pca[-1].n_components_), np.nan)
        scores[code::2] = pca.transform(X[code::2, columns])
        expected.append(scores)
        block = reducer.blocks_[code]
        assert block.sources == (code,)
        assert_allclose(block.explained_variance_ratio, pca[-1].explained_variance_ratio_)
    assert_allclose(np.abs(reducer.components(X)), np.abs(np.hstack(expected)), atol=1e-9)


@settings(derandomize=True, deadline=None, database=None, max_examples=10)
@given(st.integers(0, 999), st.sampled_from(["pca", "select"]), st.sampled_from([1, 0.9]))
def test_the_order_of_the_sources_does_not_matter(seed, method, keep):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(60, 4)) @ rng.normal(size=(4, 12))).add_prefix("c")
    frame += 0.2 * rng.normal(size=frame.shape)
    source = pd.Series(np.repeat(list("abc"), 20))
    frame.iloc[:20, 2:7] = frame.iloc[20:40, 4:10] = frame.iloc[40:, 10:] = np.nan

    def merged(frame, source):
        model = ci.ComImp("mean", keep, method).set_output(transform="pandas")
        return model.fit(frame, source=source).transform(frame).sort_index().sort_index(axis=1)

    backwards = merged(frame.iloc[::-1, ::-1], source[::-1])
    pd.testing.assert_frame_equal(merged(frame, source), backwards)


def test_a_gap_inside_a_block_is_estimated_from_the_rest_of_it():
    X, source = stack(rows=200, own=12)
    reducer = BlockReducer(3).fit(X, source)
    gappy = X.copy()
    gappy[:, 2:5] = np.nan
    at_the_mean = np.where(np.isnan(gappy) & ~np.isnan(X), np.nanmean(X, axis=0), X)
    errors = [
        np.nanmean(np.abs(reducer.components(rows) - reducer.components(X)))
        for rows in (gappy, at_the_mean)
    ]
    assert errors[0] < errors[1] / 2
    assert_allclose(reducer.components(gappy[:1]), reducer.components(gappy)[:1])


def test_chance_gaps_in_a_tiny_source_do_not_splinter_a_block():
    X, source = stack(rows=100, own=30)
    source[[0, 2]] = 2
    X[np.random.default_rng(0).random(X.shape) < 0.3] = np.nan
    assert np.isnan(X[[0, 2], 2:32]).all(axis=0).any()
    blocks = BlockReducer(2).fit(X, source).blocks_
    assert [(block.sources, len(block.columns)) for block in blocks] == [((0, 2), 30), ((1,), 30)]


@pytest.mark.parametrize("own", [8, 50])
def test_select_is_greedy_least_squares(own):
    X, source = stack(own=own)
    block = scale(X[::2, 2 : 2 + own])

    def explained(columns):
        fitted = block[:, columns] @ np.linalg.lstsq(block[:, columns], block)[0]
        return (fitted**2).sum() / block.size

    picked = []
    while not picked or explained(picked) < 0.95:
        picked.append(max(range(own), key=lambda column: explained([*picked, column])))
    reducer = BlockReducer(0.95, "select").fit(X, source)
    assert (reducer.blocks_[0].selected - 2).tolist() == picked
    assert reducer.blocks_[0].explained_variance_ratio.sum() == pytest.approx(explained(picked))
    assert reducer.components(X).shape == (len(X), 0)


def test_a_category_counts_as_one_column():
    rng = np.random.default_rng(0)
    level = rng.integers(4, size=80)
    X = np.column_stack([rng.normal(size=80), np.eye(4)[level], level % 2, level // 2])
    source = np.arange(80) // 60
    X[source == 1, 1:] = np.nan
    owner = np.array([0, 1, 1, 1, 1, 2, 3])
    kept = BlockReducer(0.99, "select").fit(X, source, owner).kept_
    assert np.isin([1, 2, 3, 4], kept).sum() in (0, 4)
    projection = BlockReducer(1.0).fit(X, source, owner).blocks_[0].projection
    assert projection.explained_variance.sum() == pytest.approx(3 * 60 / 59)


@pytest.mark.parametrize("method", ["pca", "select"])
def test_blocks_with_nothing_to_reduce_are_left_alone(method):
    X, source = stack(own=2)
    X[source == 0, 2:4] = 0.1
    X[:, 5] = np.nan
    reducer = BlockReducer(0.9, method).fit(X, source)
    assert_array_equal(reducer.kept_, np.arange(6))
    assert reducer.blocks_ == []


@pytest.mark.parametrize("keep", [0, -1, 1.5, True, "0.9", float("nan")])
def test_an_impossible_amount_is_refused(keep):
    with pytest.raises(ci.ComImpError, match="share of the variance"):
        BlockReducer(keep).fit(*stack())


def test_a_long_constant_column_adds_no_variance():
    X = np.random.default_rng(0).normal(size=(5000, 3))
    X[:, 0] = 0.1
    projection = Projection.fit(X, 1.0)
    assert projection.scale[0] == 1
    assert projection.explained_variance.sum() == pytest.approx(2, rel=1e-3)
