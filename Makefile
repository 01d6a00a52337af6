PYTHON ?= python3
BIN := .venv/bin

.PHONY: report test lint install

report: install
	$(BIN)/biasaudit report --generator fairgendergen --neutralize --out biasaudit-report

# A third worker uses two cores while others wait for a program, a browser or the disk.
test: install
	$(BIN)/python -m compileall -q biasaudit
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder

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
