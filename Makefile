# Every target sets up what it needs in .venv. All it takes is Python 3.11 or later.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python

.PHONY: demo test faults lint bench wheel

demo: $(VENV)/.installed
	$(BIN)/mcdist control blackjack --episodes 1e8 --workers 2 --ship trajectories

test: $(VENV)/.developing
	$(BIN)/pytest --numprocesses 2 --dist loadfile -rs

# The fault harness at full length. It needs root.
faults: $(VENV)/.developing
	MCDIST_FAULT_RUNS=100 $(BIN)/pytest tests/cluster/test_faults.py

lint: $(VENV)/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# One part alone: make bench PARTS=speed
bench: $(VENV)/.developing
	$(BIN)/python -m compileall -q mcdist cluster cli
	$(BIN)/python -m benchmarks $(PARTS)

# For the launcher files in cluster/.
wheel: $(VENV)/.installed
	$(BIN)/uv build --quiet --wheel --python $(BIN)/python

$(VENV)/.installed: pyproject.toml
	test -x $(BIN)/uv || { $(PYTHON) -m venv $(VENV) && $(BIN)/pip install --quiet uv; }
	$(INSTALL) --editable .
	touch $@

# Only the arrays of icu-sepsis are used, and it would bring in the retired gym package.
$(VENV)/.developing: $(VENV)/.installed
	$(INSTALL) --editable '.[dev]'
	$(INSTALL) --no-deps icu-sepsis
	touch $@
