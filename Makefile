PYTHON ?= python3
BIN := .venv/bin

RELEASES ?= rich 13.0.0 14.0.0  pyparsing 3.0.9 3.2.0  pywin32-ctypes 0.2.0 0.2.3

.PHONY: run test check counterparts screenshots replay local-model sdks

run: .venv/ready ## Open Smith; pass flags as ARGS="--demo"
	@$(BIN)/smith $(ARGS)

test: .venv/ready ## Run the tests
	$(BIN)/pytest -n auto $(ARGS)

check: .venv/ready ## Lint, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

counterparts: .venv/ready ## Install the servers and the model that the plugins' tests use
	$(PYTHON) -m venv .venv/counterparts
	.venv/counterparts/bin/python -m pip install --quiet --requirement tests/counterparts.txt
	$(BIN)/hf download --quiet Xenova/all-MiniLM-L6-v2 tokenizer.json onnx/model_quantized.onnx \
		--local-dir .venv/counterparts/all-MiniLM-L6-v2

screenshots: .venv/ready ## Remake screenshots/ from the real app
	PYTHONPATH=tests $(BIN)/python screenshots/remake.py

replay: .venv/ready ## Replay real releases as edits; RELEASES="NAME OLD NEW ..."
	PYTHONPATH=tests $(BIN)/python tests/real/replay_release.py $(RELEASES)

local-model: .venv/ready ## A real model writes a file; ARGS="MODEL.gguf [--server PATH] [--template FILE]"
	PYTHONPATH=tests $(BIN)/python tests/real/local_model.py $(ARGS)

sdks: ## Check requests and test streams against the vendors' SDK types
	$(PYTHON) -m venv .venv/sdks
	.venv/sdks/bin/python -m pip install --quiet . anthropic google-genai groq mistralai openai
	PYTHONPATH=.:tests .venv/sdks/bin/python tests/real/check_against_sdks.py

.venv/ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@
