# `make demo` and `make test` need only Python 3.11 to 3.14; they set up .venv themselves.
PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test check site clean

demo: .venv/.product
	$(BIN)/rubrika demo

test: check site
	$(BIN)/python tests/programs.py
	$(BIN)/rubrika train examples/catalogue.csv --scheme examples/scheme.csv -o .venv/warm-up.rubrika
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

site: .venv/.tests
	$(BIN)/mkdocs build --strict

check: .venv/.tests
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

clean:
	find src -name __pycache__ -prune -exec rm -r {} +

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/.product: .venv/pyvenv.cfg pyproject.toml constraints.txt
	$(INSTALL) .
	touch $@

.venv/.tests: .venv/pyvenv.cfg pyproject.toml constraints.txt
	$(INSTALL) '.[test,cluster,embedding,parquet,plots]'
	touch $@ .venv/.product
