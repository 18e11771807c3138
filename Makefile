PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet $(PIP_FLAGS) --constraint constraints.txt

.PHONY: install demo test lint gpu-check bench

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) --editable ".[media,test]"
	touch $@

demo: install
	$(BIN)/python examples/demo.py

test: install
	$(BIN)/pytest -n 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

gpu-check: install
	$(BIN)/python -m benchmarks.gpu_check

# make bench DATA=folder
bench: install
	$(PIP) --editable ".[bench]"
	$(BIN)/python -m benchmarks.speed --data "$(DATA)"
