# `make results` and `make test` set up their own environment in .venv, at the versions of requirements.lock.

PYTHON ?= python3
CORES ?= all
# More for Snakemake, as in: make results ARGS="--config download=true"
ARGS ?=

BIN := .venv/bin
SNAKEMAKE := $(BIN)/snakemake --cores $(CORES)
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

.PHONY: results tables extended speed test quick-test lint format lock check-install check-slurm

results: .venv/installed
	$(SNAKEMAKE) all $(ARGS)

tables: .venv/installed
	$(SNAKEMAKE) paper_tables $(ARGS)

extended: .venv/installed
	$(SNAKEMAKE) extended $(ARGS)

speed: .venv/installed-peers
	$(SNAKEMAKE) speed $(ARGS)

test: lint
	$(PYTEST)

quick-test: .venv/installed-test
	$(PYTEST) -m 'not slow'

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/flake8 --select R701 --radon-max-cc 15 --exclude src/statewise/kernels src workflow
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

format: .venv/installed-test
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .
	$(BIN)/snakefmt Snakefile workflow

check-install:
	scripts/check-install.sh wheel $(PYTHON)
	scripts/check-install.sh git $(PYTHON)

check-slurm: .venv/installed-slurm .venv/installed-cluster
	scripts/check-slurm.sh

lock:
	uv pip compile --universal --python-version 3.11 --all-extras --no-header --no-annotate \
		--output-file requirements.lock pyproject.toml

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed, as in: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml requirements.lock | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint requirements.lock --editable .
	@touch $@

.venv/installed-%: pyproject.toml requirements.lock | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[$*]'
	@touch $@ .venv/installed
