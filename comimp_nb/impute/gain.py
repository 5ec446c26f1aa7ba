"""GAIN (Yoon, Jordon and van der Schaar 2018), in NumPy.

A generator fills the gaps, and a discriminator, given a hint, guesses which cells were filled.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import expit

from comimp_nb import progress
from comimp_nb.impute.base import Array
from comimp_nb.impute.groups import find_groups, split
from comimp_nb.impute.settings import check_settings
from comimp_nb.impute.standard import StandardisedImputer

BATCH = 128
NOISE = 0.01
DECAY = 3.0
LEARNING_RATE = 0.003
MOST_GROUPS = 50
WIDTHS = (32, 128)
# Past this many columns the layers narrow and the batches shrink, as far as a quarter.
WIDE = 1000


class GainImputer(StandardisedImputer):
    """Fill gaps with a small generative adversarial network.

    The fitted imputer keeps no rows. It fills without noise, so its fills are repeatable.

    Parameters
    ----------
    n_steps : int, default=600
        Training steps, each on 128 rows, or as few as 32 of a table of over 1,000 columns.
    alpha : float, default=100.0
        The weight of the reconstruction error beside the adversarial loss.
    hint_rate : float, default=0.9
        The share of the cells whose origin the discriminator is told.
    hide : float, default=0.3
        The share of the observed cells that the generator must reconstruct unseen. The original
        has 0, and so can learn to copy its input and no more.
    max_rows : int, default=50_000
        A taller table is sampled, so that each column is observed about this many times.
    random_state : int, RandomState or None, default=0
        Seeds the sample, the weights and the batches.
    """

    def __init__(
        self,
        n_steps: int = 600,
        alpha: float = 100.0,
        hint_rate: float = 0.9,
        hide: float = 0.3,
        max_rows: int = 50_000,
        random_state: Any = 0,
    ) -> None:
        self.n_steps = n_steps
        self.alpha = alpha
        self.hint_rate = hint_rate
        self.hide = hide
        self.max_rows = max_rows
        self.random_state = random_state

    def check(self) -> None:
        super().check()
        check_settings(self, counts=["n_steps"], not_negative=["alpha", "hint_rate", "hide"])

    def seconds(
        self, rows: int, columns: int, gappy_columns: int, patterns: int | None = None
    ) -> float:
        weights, batch = columns * _width(columns), _narrowed(BATCH, columns)
        step = 6e-4 + 2e-8 * weights + batch * (3e-8 * columns + 4e-10 * weights)
        return self.n_steps * step + 3e-10 * rows * weights

    def _learn_standard(self, X: Array, rng: np.random.RandomState) -> None:
        if not X.size:
            return
        draw = np.random.default_rng(rng.randint(2**31 - 1))
        values, observed = np.nan_to_num(X).astype(np.float32), ~np.isnan(X)
        generator, discriminator = Network(X.shape[1], draw), Network(X.shape[1], draw)
        # With fewer rows than columns, the networks would otherwise learn the rows by heart.
        decay = DECAY * float(np.clip(X.shape[1] / len(X), 1, 3))
        improve_generator, improve_discriminator = (
            Adam(generator, decay),
            Adam(discriminator, decay),
        )
        for step in progress.steps(range(self.n_steps), "GAIN"):
            rows = draw.integers(len(X), size=_narrowed(BATCH, X.shape[1]))
            x, seen = values[rows], observed[rows]
            noise, hiding, hinting = draw.random((3, *x.shape), dtype=np.float32)
            shown = seen & (hiding >= 2 * self.hide * draw.random((len(x), 1)))
            hint = np.where(hinting < self.hint_rate, shown, np.float32(0.5))
            slopes = gradients(
                generator, discriminator, x, seen, shown, hint, NOISE * noise, self.alpha
            )
            rate = LEARNING_RATE * (1 - step / self.n_steps)
            improve_generator(slopes[0], rate)
            improve_discriminator(slopes[1], rate)
        self.generator_ = generator
        absent = find_groups(~observed, MOST_GROUPS)
        self.donors_ = [(~absent[g], len(observed[rows])) for g, rows in split(~observed, absent)]

    def _fill_standard(self, X: Array) -> Array:
        # The generator knows nothing of columns that it never saw together. So ask it once for
        # each kind of training row, showing it only the columns that such rows have.
        total, weight = np.zeros_like(X), np.zeros(X.shape[1])
        for held, rows in self.donors_:
            shown = held & ~np.isnan(X)
            total += rows * held * self.generator_.forward(np.where(shown, X, NOISE / 2), shown)[-1]
            weight += rows * held
        return total / weight


def _narrowed(size: int, columns: int) -> int:
    return round(size / np.clip(columns / WIDE, 1, 4))


def _width(columns: int) -> int:
    return _narrowed(int(np.clip(columns, *WIDTHS)), columns)


class Network:
    """Two rectified layers and a linear one, from a row and a mask to a value per column."""

    def __init__(self, columns: int, rng: np.random.Generator) -> None:
        width = _width(columns)
        shapes = list(pairwise([2 * columns, width, width, columns]))
        self.weights = [
            rng.standard_normal(shape, dtype=np.float32) * shape[0] ** -0.5 for shape in shapes
        ]
        self.biases = [np.zeros(outputs, dtype=np.float32) for _, outputs in shapes]

    def forward(self, values: Array, mask: Array) -> list[Array]:
        """The input and every layer's output."""
        layers = [np.hstack([values, mask])]
        for weight, bias in zip(self.weights, self.biases, strict=True):
            output = layers[-1] @ weight + bias
            layers.append(output if weight is self.weights[-1] else np.maximum(output, 0))
        return layers

    def slopes(self, layers: list[Array], slope: Array) -> list[Array]:
        """A loss's slope at each layer before its rectifier, given the slope at the last."""
        slopes = [slope]
        for weight, layer in zip(self.weights[:0:-1], layers[-2:0:-1], strict=True):
            slopes.insert(0, slopes[0] @ weight.T * (layer > 0))
        return slopes

    def gradient(self, layers: list[Array], slope: Array) -> list[Array]:
        """That loss's gradient in the weights, then in the biases."""
        slopes = self.slopes(layers, slope)
        weights = [layer.T @ slope for layer, slope in zip(layers, slopes, strict=False)]
        return weights + [slope.sum(axis=0) for slope in slopes]


def gradients(
    generator: Network,
    discriminator: Network,
    x: Array,
    seen: Array,
    shown: Array,
    hint: Array,
    noise: Array,
    alpha: float,
) -> tuple[list[Array], list[Array]]:
    """The gradients of the generator's and the discriminator's losses on one batch.

    The discriminator's is the cross-entropy of its guess at `shown`. The generator's is minus the
    log of that guess on the other cells, plus `alpha` times its squared error on the `seen` cells.
    """
    made = generator.forward(np.where(shown, x, noise), shown)
    judged = discriminator.forward(np.where(shown, x, made[-1]), hint)
    guess = expit(judged[-1])
    first = discriminator.slopes(judged, (guess - 1) * ~shown / x.size)[0]
    fooling = first @ discriminator.weights[0][: x.shape[1]].T * ~shown
    fitting = (made[-1] - x) * seen * (2 * alpha / max(int(seen.sum()), 1))
    return (
        generator.gradient(made, fooling + fitting),
        discriminator.gradient(judged, (guess - shown) / x.size),
    )


class Adam:
    """The Adam optimiser (Kingma and Ba 2015) for one network."""

    def __init__(self, network: Network, decay: float) -> None:
        self.decay = decay
        self.parameters = network.weights + network.biases
        self.moments = [np.zeros((2, *p.shape), dtype=np.float32) for p in self.parameters]
        self.count = 0
        # Every input weight moves by about the rate, so a wide first layer needs a lower one.
        self.paces = [min(1.0, 200 / len(network.weights[0]))] + [1.0] * len(self.parameters[1:])

    def __call__(self, gradient: list[Array], rate: float) -> None:
        self.count += 1
        rate *= (1 - 0.999**self.count) ** 0.5 / (1 - 0.9**self.count)
        for parameter, pace, slope, (mean, square) in zip(
            self.parameters, self.paces, gradient, self.moments, strict=True
        ):
            mean += 0.1 * (slope - mean)
            square += 0.001 * (slope * slope - square)
            parameter *= 1 - rate * self.decay
            parameter -= pace * rate * mean / (np.sqrt(square) + 1e-8)
