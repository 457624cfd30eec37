# Each target does its own set-up in .venv, with the versions in constraints.txt.
PYTHON ?= python3
BIN := .venv/bin
UV := $(shell uv --version >/dev/null 2>&1 && echo uv || echo .cache/uv/bin/uv)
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
	$(UV) pip compile pyproject.toml --quiet --upgrade --all-extras --universal --python-version $$(cat .python-version) \
		--no-annotate --no-header --output-file constraints.txt

# Any Python can install uv, which then finds or fetches the one in .python-version.
.venv/with-uv:
ifneq ($(UV),uv)
	$(PYTHON) -m venv .cache/uv
	.cache/uv/bin/python -m pip install --quiet uv
endif
	test -x $(BIN)/python || $(UV) venv --quiet .venv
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
