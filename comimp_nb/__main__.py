"""`python -m comimp_nb` is the `comimp` command."""

from comimp_nb.ui.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
