"""From a stacked table with gaps to a complete one: encode, reduce, impute, decode."""
