PYTHON ?= python3
BIN := .venv/bin
# A third worker uses two cores while others wait for a program, a browser or the disk.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder

.PHONY: report test test-slow lint install

report: install
	$(BIN)/biasaudit report --generator fairgendergen --neutralize --out biasaudit-report

test: install
	$(BIN)/python -m compileall -q biasaudit
	$(PYTEST) -m "not slow"

test-slow: install
	$(PYTEST) -m slow

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[test]'
	touch $@
