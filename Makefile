PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test check screenshots

run: .venv/ready ## Open Smith; pass flags as ARGS="--demo"
	@$(BIN)/smith $(ARGS)

test: .venv/ready ## Run the tests
	$(BIN)/pytest -n auto $(ARGS)

check: .venv/ready ## Lint, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

screenshots: .venv/ready ## Remake screenshots/ from the real app
	PYTHONPATH=tests $(BIN)/python screenshots/remake.py

.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@
