"""Dimension reduction on arrays: PCA, column selection, and both by blocks of columns."""

from comimp_nb.reduce.blocks import Block, BlockReducer
from comimp_nb.reduce.pca import Form, Projection, check_form, check_keep

__all__ = ["Block", "BlockReducer", "Form", "Projection", "check_form", "check_keep"]
