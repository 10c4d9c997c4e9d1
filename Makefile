PYTHON ?= python3
BIN := .venv/bin
# llama.cpp's vision library is of no use here, and takes minutes to compile.
export CMAKE_ARGS := -DLLAVA_BUILD=OFF $(CMAKE_ARGS)

.PHONY: chat test lint

chat: .venv/.plain
	@$(BIN)/thinkpersona chat $(NAME)

test: lint
	$(BIN)/pytest

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "ThinkPersona needs Python 3.11 or later. Run: make chat PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.plain: pyproject.toml | $(BIN)/pip
	@echo "Installing. The first time, this compiles llama.cpp, which takes some minutes." >&2
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[train,dev]'
	@touch $@ .venv/.plain
