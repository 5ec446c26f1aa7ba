"""The default imputer: the Gaussian model, corrected for curvature where that helps."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from comimp_nb.impute.gaussian import GaussianImputer
from comimp_nb.impute.kernel import Effort, Kernel, evenly, regress
from comimp_nb.impute.primal import Primal, complete, with_ones
from comimp_nb.impute.rows import Array, Rows, in_threads, sample_size

_SMALL = 150_000  # cells
_SAMPLE_CELLS = 1_000_000
_FEWEST_DONORS = 20
_MOST_DONOR_GROUPS = 3
_MOST_INPUTS = 300
_FOLDS = 4
_FEWEST_GAIN = 0.003  # of a column's squared error; less is not worth the time to fill


@dataclass(frozen=True)
class _Job:
    """Learn, on the `donor` group's rows, what the linear fill of `targets` misses."""

    recipient: int
    donor: int
    inputs: Array
    targets: Array

    @property
    def scattered(self) -> bool:
        return self.recipient == self.donor


@dataclass(frozen=True)
class _Correction:
    """`inputs` count among a group's own columns; `targets` too, or among its absent ones."""

    inputs: Array
    targets: Array
    scattered: bool
    kernel: Kernel
    weights: Array
    left: Array  # the share of each target's variance that stays unexplained
    trust: Array


class AutoImputer(GaussianImputer):
    """`GaussianImputer`, plus kernel ridge regression on what its straight lines miss.

    A correction learns only from columns that both the donor and the recipient rows hold, and is
    kept for a column only as far as leave-one-out error says that it helps. The fitted imputer
    keeps up to 400 training rows per correction. On a small table, where one outlier can bend a
    line, far-out rows count less in the correlations. With more columns than rows it adds nothing.

    Parameters
    ----------
    ridge : "auto" or float
        As for `GaussianImputer`.
    """

    def learn_rows(self, rows: Rows) -> None:
        super().learn_rows(rows)
        self.corrections_: list[list[_Correction]] = [[] for _ in self.groups_]
        if not isinstance(self.model_, Primal):
            return
        sample = rows.spaced(max(_SAMPLE_CELLS // rows.shape[1], 2000))
        missing = np.isnan(sample)
        donors = {
            number: (self._standard(sample[inside][:, held], held), missing[inside][:, held])
            for number, inside, held, _ in self._groups(missing)
        }
        jobs = list(self._jobs({number: gaps for number, (_, gaps) in donors.items()}))
        effort = _effort(rows.shape, len(jobs))
        for number, (Z, gaps) in donors.items():
            chosen = evenly(len(Z), effort.donors)
            donors[number] = Z, gaps = Z[chosen], gaps[chosen]
            super()._means(number, Z, gaps)

        def learn(job: _Job) -> _Correction:
            return self._correction(job, *donors[job.donor], effort)

        for job, found in zip(jobs, in_threads(learn, jobs, "Learning curves"), strict=True):
            self.corrections_[job.recipient].append(found)
        self.corrections_ = [_blended(found) for found in self.corrections_]

    def _refine(self, standardised: Rows, ridge: float | None) -> None:
        count, width = standardised.shape
        small = _FEWEST_DONORS <= count <= min(_SMALL // width, sample_size(width))
        if small and isinstance(self.model_, Primal):
            self.model_.discount_outliers(standardised.spaced(count), ridge)

    def _jobs(self, gaps: dict[int, Array]) -> Iterator[_Job]:
        absent = self.model_.absent
        able = [number for number in gaps if len(gaps[number]) >= _FEWEST_DONORS]
        for recipient in gaps:
            shared = {donor: ~absent[donor] & ~absent[recipient] for donor in able}
            served = np.zeros(absent.shape[1], dtype=int)
            wanted = _MOST_DONOR_GROUPS
            for donor in sorted(able, key=lambda d: -shared[d].sum() * np.log(len(gaps[d]))):
                targets = absent[recipient] & ~absent[donor] & (served < 2)
                if wanted and targets.any() and 0 < shared[donor].sum() <= _MOST_INPUTS:
                    served += targets
                    wanted -= 1
                    yield _Job(recipient, donor, *map(np.flatnonzero, (shared[donor], targets)))

        # A scattered gap is corrected from the columns outside its own fold of the columns.
        for group in able:
            held = np.flatnonzero(~absent[group])
            gappy = held[gaps[group].any(axis=0)]
            if 1 < len(held) <= _MOST_INPUTS:
                gappy = gappy[np.argsort(self.scale_[gappy], kind="stable")]  # in any column order
                for fold in range(min(_FOLDS, len(gappy))):
                    targets = gappy[fold::_FOLDS]
                    yield _Job(group, group, np.setdiff1d(held, targets), targets)

    def _correction(self, job: _Job, Z: Array, gaps: Array, effort: Effort) -> _Correction:
        """Fit one job on the donor's completed rows."""
        assert isinstance(self.model_, Primal)
        absent = self.model_.absent
        theirs, ours = (np.flatnonzero(~absent[group]) for group in (job.donor, job.recipient))
        sources, targets = theirs.searchsorted(job.inputs), theirs.searchsorted(job.targets)
        inputs = Z[:, sources]
        if (holes := gaps[:, sources]).any():
            # Filled again from the inputs alone, or they would give the targets away.
            inputs[holes] = 0.0
            complete(inputs, holes, self.model_.precision(job.inputs))
        slopes, variance = self.model_.regression(job.inputs, job.targets)
        if job.scattered:
            precision = self.model_.precision(theirs)
            missed = with_ones(Z) @ precision[:, targets] / np.diag(precision)[targets]
            relevance, positions = np.ones(len(targets)), targets
        else:
            missed = Z[:, targets] - with_ones(inputs) @ slopes
            # The recipient's other columns may already explain much of what is missed here.
            relevance = self.model_.regression(ours, job.targets)[1] / variance
            positions = np.flatnonzero(absent[job.recipient]).searchsorted(job.targets)
        seen = ~gaps[:, targets]
        kernel = Kernel.fit(inputs, slopes[:-1], effort)
        weights, left = regress(kernel.table(inputs), missed * seen)
        return _Correction(
            ours.searchsorted(job.inputs),
            positions,
            job.scattered,
            kernel,
            weights * relevance / np.maximum(seen.mean(axis=0), 0.5),
            1 - (1 - left) * relevance,
            seen.sum(axis=0) / (variance * left + 1e-12),
        )

    def _means(self, number: int, Z: Array, gaps: Array) -> Array:
        predicted = super()._means(number, Z, gaps)
        shifts = []
        for fix in self.corrections_[number]:
            if not fix.scattered:
                predicted[:, fix.targets] += fix.kernel.predict(Z[:, fix.inputs], fix.weights)
            elif len(rows := np.flatnonzero(gaps[:, fix.targets].any(axis=1))):
                cells = np.ix_(rows, fix.targets)
                shift = fix.kernel.predict(Z[rows][:, fix.inputs], fix.weights)
                shifts.append((cells, shift * gaps[cells]))
        for cells, shift in shifts:
            Z[cells] += shift
        return predicted

    def _variances(self, number: int, gaps: Array) -> tuple[Array, Array]:
        held, absent = super()._variances(number, gaps)
        for fix in self.corrections_[number]:
            (held if fix.scattered else absent)[:, fix.targets] *= fix.left
        return held, absent


def _effort(shape: tuple[int, int], jobs: int) -> Effort:
    """Small tables can afford the best kernel. On large ones, landmarks set the cost of filling."""
    if shape[0] * shape[1] <= _SMALL and jobs <= 24:
        return Effort(landmarks=400 if jobs <= 8 else 250, donors=2000, sharp=True)
    if shape[0] >= 50_000:
        return Effort(landmarks=256 if jobs <= 24 else 128, donors=4000, dtype=np.float32)
    return Effort(landmarks=256 if jobs <= 8 else 128, donors=2000)


def _blended(corrections: list[_Correction]) -> list[_Correction]:
    """Average the corrections of each absent column by trust, and drop those that gain nothing."""
    total = np.zeros(max((fix.targets.max() + 1 for fix in corrections), default=0))
    for fix in corrections:
        if not fix.scattered:
            total[fix.targets] += fix.trust
    blended = []
    for fix in corrections:
        share = 1.0 if fix.scattered else fix.trust / np.maximum(total[fix.targets], 1e-300)
        useful = fix.left < 1 - _FEWEST_GAIN
        if useful.any():
            weights, left = (fix.weights * share)[:, useful], (fix.left**share)[useful]
            blended.append(replace(fix, targets=fix.targets[useful], weights=weights, left=left))
    return blended
