PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test lint constraints

demo: .venv/.base
	$(BIN)/samecrash demo

test: lint
	sh tools/install_test_programs.sh
	$(BIN)/pytest

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pins whatever the virtual environment holds, after an upgrade there.
constraints:
	$(BIN)/python -m pip freeze --exclude-editable > constraints.txt

.venv/.base: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) --editable .
	touch $@

.venv/.test: .venv/.base
	$(PIP) "pip>=25.1"
	$(PIP) --editable ".[all]" --group test
	touch $@
