# Each target does its own set-up in .venv, with the versions in constraints.txt.
PYTHON ?= python3
BIN := .venv/bin
OWN_UV := $(shell uv --version >/dev/null 2>&1 || echo .cache/uv/bin/uv)
UV := $(or $(OWN_UV),uv)
INSTALL := $(UV) pip install --quiet --python $(BIN)/python --constraints constraints.txt --editable
DEPENDENCIES := pyproject.toml constraints.txt
# uv compiles nothing as it installs, so with this set every command would compile its imports anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint services lock

demo: .venv/with-base
	$(BIN)/kibun demo

test: .venv/with-everything
	$(BIN)/pytest

lint: .venv/with-everything
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

services: .venv/with-postgres
	@$(BIN)/python -m tests.services

lock: | $(OWN_UV)
	$(UV) pip compile pyproject.toml --quiet --upgrade --all-extras --universal --python-version $$(cat .python-version) \
		--no-annotate --no-header --output-file constraints.txt

# Any Python can install uv, which then finds or fetches the one in .python-version.
.cache/uv/bin/uv:
	$(PYTHON) -m venv .cache/uv
	.cache/uv/bin/python -m pip install --quiet uv

$(BIN)/python: | $(OWN_UV)
	$(UV) venv --quiet .venv

.venv/with-base: $(DEPENDENCIES) | $(BIN)/python $(OWN_UV)
	$(INSTALL) .
	@touch $@

.venv/with-postgres: $(DEPENDENCIES) | $(BIN)/python $(OWN_UV)
	$(INSTALL) '.[postgres]'
	@touch $@

.venv/with-everything: $(DEPENDENCIES) | $(BIN)/python $(OWN_UV)
	$(INSTALL) '.[postgres,train,starter,dev]'
	@touch $@
