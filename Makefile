# Needs only Python 3.11 or later and make. Everything is installed inside the checkout.
PYTHON ?= python3
UV ?= $(or $(shell command -v uv),.tools/uv/bin/uv)
BIN := .venv/bin
INSTALL = $(UV) pip install --quiet --python $(BIN)/python --constraint constraints.txt --editable '.[local]'

.PHONY: demo test lint bench screenshots constraints

demo: .venv/.app
	$(BIN)/reviewhub demo $(ARGS)

test: .venv/.dev
	$(BIN)/pytest --numprocesses 2 $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	REVIEWHUB_DATA=.venv/lint REVIEWHUB_DATABASE_URL= REVIEWHUB_SECRET_KEY=lint \
		$(BIN)/reviewhub makemigrations --check --dry-run

bench: .venv/.dev
	UV=$(UV) $(BIN)/python -m tests.bench $(ONLY)

screenshots: .venv/.dev
	$(BIN)/python -m tests.screenshots

# Pins what pyproject.toml now asks for. With ARGS=--upgrade, also moves every pin to its newest release.
constraints: | $(UV)
	$(UV) pip compile --quiet pyproject.toml client/pyproject.toml --all-extras --group dev --universal --python-version 3.11 \
		--no-header --no-annotate --output-file constraints.txt $(ARGS)

.venv/.app: pyproject.toml constraints.txt | $(BIN)/python $(UV)
	$(INSTALL)
	@touch $@

.venv/.dev: pyproject.toml client/pyproject.toml constraints.txt | $(BIN)/python $(UV)
	$(INSTALL) --editable client --group dev --compile-bytecode
	@touch $@

$(BIN)/python: | $(UV)
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "Use Python 3.11+: make PYTHON=python3.11")'
	$(UV) venv --quiet --python "$$($(PYTHON) -c 'import sys; print(sys.executable)')" .venv

# Debian ships pip and venv apart from Python, and either will do.
.tools/uv/bin/uv:
	$(PYTHON) -m pip install --quiet --target .tools/uv uv || \
		{ $(PYTHON) -m venv .tools/uv && .tools/uv/bin/pip install --quiet uv; }
