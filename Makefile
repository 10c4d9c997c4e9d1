PYTHON ?= python3
BIN := .venv/bin
# llama.cpp's vision and program libraries are of no use here, and take minutes to compile.
export CMAKE_ARGS := -DLLAVA_BUILD=OFF "-DCMAKE_PROJECT_llama.cpp_INCLUDE=$(CURDIR)/llama.cmake" $(CMAKE_ARGS)
# uv compiles no bytecode, so without a cache each process would compile every library anew.
unexport PYTHONDONTWRITEBYTECODE
DEV := --editable '.[train,evals,cluster,neo4j,audio,dev]'

.PHONY: chat serve test pytest test-neo4j test-gpu soak kills reference lint

chat: .venv/.plain
	@$(BIN)/thinkpersona chat $(NAME)

serve: .venv/.plain
	@$(BIN)/thinkpersona serve

test: lint pytest

pytest: .venv/.dev
	$(BIN)/pytest --numprocesses 2 --dist loadgroup --no-loadscope-reorder $(PYTEST_FLAGS)

# Needs Java 17 and Maven. The tests start the server on loopback, and stop it.
test-neo4j: .venv/.dev .venv/neo4j.classpath
	@$(BIN)/pytest tests/graph -k neo4j --neo4j-classpath=.venv/neo4j.classpath

# Needs a GPU that both llama.cpp and torch were built for. It downloads no model.
test-gpu: .venv/.dev
	$(BIN)/pytest tests/gpu.py

soak: .venv/.dev
	$(BIN)/python -m tests.app.soak

# Kills commands at random moments, on scripted models, and checks that nothing saved is lost.
kills: .venv/.dev
	$(BIN)/python -m tests.kills

reference: .venv/.dev
	$(BIN)/python -m tests.app.reference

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

# uv unpacks torch while llama.cpp compiles. It reads none of pip's settings, so pip gets a turn too.
.venv/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python $(DEV) || $(BIN)/pip install --quiet $(DEV)
	@touch $@ .venv/.plain

.venv/neo4j.classpath: tests/neo4j/pom.xml | $(BIN)/pip
	mvn --quiet --batch-mode --file $< dependency:build-classpath -Dmdep.outputFile=$(CURDIR)/$@
	@touch $@
