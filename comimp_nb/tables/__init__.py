"""Files in and out."""

from comimp_nb.tables.dates import parse_dates
from comimp_nb.tables.loading import load, read
from comimp_nb.tables.numbers import parse_numbers
from comimp_nb.tables.table import Table
from comimp_nb.tables.writing import check_format, write

__all__ = ["Table", "check_format", "load", "parse_dates", "parse_numbers", "read", "write"]
