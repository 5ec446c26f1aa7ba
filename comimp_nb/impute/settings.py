"""Refuse an imputer's impossible settings before they turn into a strange error or fill."""

from collections.abc import Iterable
from numbers import Integral, Real

from comimp_nb.errors import ComImpError


def check_settings(
    imputer: object,
    counts: Iterable[str] = (),
    positive: Iterable[str] = (),
    not_negative: Iterable[str] = (),
) -> None:
    """Check the named attributes of `imputer`."""
    rules = [
        (counts, "a whole number above 0", lambda x: isinstance(x, Integral) and int(x) > 0),
        (positive, "a number above 0", lambda x: isinstance(x, Real) and float(x) > 0),
        (not_negative, "0 or more", lambda x: isinstance(x, Real) and float(x) >= 0),
    ]
    for names, wanted, holds in rules:
        for name in names:
            if not holds(value := getattr(imputer, name)):
                raise ComImpError(
                    f"{type(imputer).__name__}'s {name} must be {wanted}, not {value!r}."
                )
