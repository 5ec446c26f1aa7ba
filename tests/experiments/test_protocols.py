import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_absolute_error

import comimp_nb as ci
from comimp_nb import experiments as ex
from comimp_nb.datasets import papers


@pytest.fixture
def trial():
    def seeds_trial(rng):  # a closure, as a notebook's function is sent by value too
        split = ex.cut(papers.seeds(), rng, shares=[0.7, 0.3], lacks=[[0, 1], [6]])
        return ex.paper_scores(split, ex.CLASSIFIERS)

    return seeds_trial


def test_results_do_not_depend_on_the_workers(trial):
    alone = ex.repeat(trial, 4, seed=1, jobs=1)
    pd.testing.assert_frame_equal(ex.repeat(trial, 4, seed=1, jobs=2), alone)
    pd.testing.assert_frame_equal(ex.repeat(trial, 2, seed=1), alone[alone["repeat"] < 2])
    assert not ex.repeat(trial, 4, seed=2).equals(alone)


def test_repeats_run_on_a_dask_cluster(trial):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1"}
    with (
        distributed.LocalCluster(**options, dashboard_address=None) as cluster,
        distributed.Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        remote = ex.repeat(trial, 3, jobs=-1)
    pd.testing.assert_frame_equal(remote, ex.repeat(trial, 3))


def test_a_cut_has_the_stated_sizes_and_gaps():
    rng = np.random.default_rng(0)
    split = ex.cut(papers.seeds(), rng, shares=[0.8, 0.2], lacks=[range(3), range(-4, 0)])
    assert np.bincount(2 * split.source + split.test).tolist() == [84, 84, 21, 21]
    assert split.own(0).X.shape == (168, 4)
    assert np.isnan(split.X[split.source == 1, 3:]).all()
    hidden = np.isnan(split.with_gaps(0.8, rng).own(0).X).mean()
    assert hidden == pytest.approx(0.55, abs=0.04)


def test_a_recording_stays_in_one_part(data_folder):
    split = ex.cut(papers.eeg(data_folder), np.random.default_rng(0), [0.6, 0.4], [[0], [1]], 0.3)
    parts = pd.Series(2 * split.source + split.test).groupby(split.groups)
    assert (parts.nunique() == 1).all()


def test_table_3_comes_out_near_the_paper(trial):
    table = ex.summarise(ex.repeat(trial, 40))
    paper = [0.909, 0.913, 0.858, 0.896, 0.917, 0.925, 0.882, 0.890]
    assert ((table["reproduced"] - paper).abs() < 3 * table["standard_error"]).all()


def test_table_2_rests_on_the_bracket():
    def both_ways(rng):
        split = ex.simulate(rng, [[0], [2]], intercept=0.3, noise=0.2)
        yield from ex.labelled(ex.misplaced_bracket(split), bracket="code")
        moved = ex.regression_scores(split, mean_absolute_error, "mean")
        yield from ex.labelled(moved[:2], bracket="moved")

    means = ex.summarise(ex.repeat(both_ways, 40))["reproduced"]
    assert means.tolist() == pytest.approx([3.327, 3.044, 0.709, 0.751], rel=0.05)


@pytest.mark.parametrize("seed", range(5))
def test_theorem_1(seed):
    split = ex.simulate(np.random.default_rng(seed), [[1], []], slopes=[1, 0.5], sizes=[9, 30])
    sides = ex.theorem_sides(split, "mean")
    assert sides["combined"] >= sides["apart"] > 0


def test_additions_are_compared_on_the_same_repeats():
    runs = pd.DataFrame({"repeat": range(4), "method": "alone", "value": [1.0, 3.0, 9.0, 9.0]})
    table = ex.summarise(runs[:2].assign(method="ours"), beside=runs)
    assert table[["reproduced", "standard_error", "repeats"]].values.tolist() == [[2, 1, 2]] * 2


def test_impossible_settings_are_named():
    rng = np.random.default_rng(0)
    with pytest.raises(ci.ComImpError, match="cannot lack 10,000"):
        ex.cut(papers.wine(), rng, [0.5, 0.5], [range(10_000), []])
    with pytest.raises(ci.ComImpError, match="700 of 13"):
        ex.hide(papers.wine(), rng, 700, 0.2)
