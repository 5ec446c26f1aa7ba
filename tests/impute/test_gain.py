import numpy as np
import pytest
from sklearn.datasets import load_diabetes

import comimp_nb as ci
from comimp_nb.impute.gain import Network, gradients


def plain_losses(generator, discriminator, x, m, hint, z, alpha):
    """The generator's and the discriminator's losses, as in the GAIN paper."""

    def network(net, values, mask):
        (W1, W2, W3), (b1, b2, b3) = net.weights, net.biases
        hidden = np.maximum(np.hstack([values, mask]) @ W1 + b1, 0)
        return np.maximum(hidden @ W2 + b2, 0) @ W3 + b3

    made = network(generator, m * x + (1 - m) * z, m)
    guess = 1 / (1 + np.exp(-network(discriminator, m * x + (1 - m) * made, hint)))
    return (
        -np.mean((1 - m) * np.log(guess)) + alpha * np.mean((m * (x - made)) ** 2) / np.mean(m),
        -np.mean(m * np.log(guess) + (1 - m) * np.log(1 - guess)),
    )


@pytest.mark.parametrize("player", [0, 1], ids=["generator", "discriminator"])
def test_gradients_are_those_of_the_papers_losses(player):
    rng = np.random.default_rng(0)
    networks = [Network(4, rng), Network(4, rng)]
    for net in networks:
        net.weights = [weight.astype(float) for weight in net.weights]
        net.biases = [rng.normal(size=bias.shape) / 10 for bias in net.biases]
    x, z, seen = rng.normal(size=(9, 4)), rng.random((9, 4)) / 100, rng.random((9, 4)) < 0.7
    hint = np.where(rng.random((9, 4)) < 0.9, seen, 0.5)
    slopes = gradients(*networks, x, seen, seen, hint, z, 2.0)[player]
    net = networks[player]
    for parameter, slope in zip(net.weights + net.biases, slopes, strict=True):
        step = 1e-7 * rng.normal(size=parameter.shape)
        before = plain_losses(*networks, x, seen.astype(float), hint, z, 2.0)[player]
        parameter += step
        after = plain_losses(*networks, x, seen.astype(float), hint, z, 2.0)[player]
        parameter -= step
        assert after - before == pytest.approx(np.vdot(slope, step), rel=1e-3)


def test_learns_from_few_rows_of_thousands_of_columns():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(60, 2)) @ rng.normal(size=(2, 2000)) + rng.normal(0, 0.3, (60, 2000))
    X = truth.copy()
    X[:20, :600] = np.nan
    error = ci.impute.GainImputer(n_steps=150).fit_transform(X) - truth
    assert error[:20, :600].std() < 0.6 * truth.std()


def test_beats_the_mean_on_columns_never_seen_together():
    truth = load_diabetes().data
    X = truth.copy()
    X[:260, [0, 4, 7]] = X[260:, [2, 5, 8]] = np.nan
    error = (ci.impute.GainImputer().fit_transform(X) - truth) / truth.std(axis=0)
    assert np.sqrt(np.mean(error[np.isnan(X)] ** 2)) < 0.95
