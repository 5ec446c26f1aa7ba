"""The default imputer."""

from comimp_nb.impute.gaussian import GaussianImputer


class AutoImputer(GaussianImputer):
    """The Gaussian model."""
