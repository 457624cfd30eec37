# Each target does its own set-up in .venv, with the versions in constraints.txt.
PYTHON ?= python3
BIN := .venv/bin
UV := $(shell uv --version >/dev/null 2>&1 && echo uv || echo $(BIN)/uv)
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

lock: | .venv/with-uv
	$(UV) pip compile pyproject.toml --quiet --all-extras --universal --python-version 3.11 \
		--no-annotate --no-header --output-file constraints.txt

.venv/with-uv:
ifeq ($(UV),uv)
	test -x $(BIN)/python || uv venv --quiet .venv
else
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
endif
	@touch $@

.venv/with-base: $(DEPENDENCIES) | .venv/with-uv
	$(INSTALL) .
	@touch $@

.venv/with-postgres: $(DEPENDENCIES) | .venv/with-uv
	$(INSTALL) '.[postgres]'
	@touch $@

.venv/with-everything: $(DEPENDENCIES) | .venv/with-uv
	$(INSTALL) '.[postgres,train,starter,dev]'
	@touch $@
