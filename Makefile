# Each target makes its own virtual environment, so Python 3.11+ and make are all that you need.
PYTHON ?= python3

.PHONY: demo test

demo: .venv-demo/ready
	.venv-demo/bin/comimp demo

# Each test process gets one linear algebra thread, or they would fight over the cores.
test: .venv/ready
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports
	PATH="$(CURDIR)/.venv/bin:$$PATH" OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 pytest -q -n auto --dist loadfile

.venv-demo/ready: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/python -m pip install --quiet --editable .
	touch $@

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --editable ".[dev]"
	touch $@
