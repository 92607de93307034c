# Needs only Python 3.11 or later. Everything else is installed into .venv on first use.
PYTHON ?= python3
UV ?= uv
BIN := .venv/bin
PIP_INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-deps
LOCK := $(UV) pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate

.PHONY: help install demo test faults accuracy lint chaos bench schemas docs weights lock

help: ## list these targets
	@sed -n 's/^\([a-z]*\):.*## \(.*\)/make \1: \2/p' Makefile

install: .venv/installed ## set up .venv from the lock file

demo: install ## stream invoices through a real Kafka and show the verdicts (ARGS=events.jsonl for your own)
	@$(BIN)/crossfoot demo $(ARGS)

# The tests of the service mostly wait for Kafka, so there are more workers than a small machine has cores.
test: install ## run the tests (ARGS is passed to pytest)
	$(BIN)/pytest --numprocesses 5 --dist loadfile --no-loadscope-reorder --ignore tests/chaos $(ARGS)

faults: install ## run the short fault runs, on clusters of their own
	$(BIN)/pytest tests/chaos $(ARGS)

accuracy: install ## score the checks on the published documents, where a copy is at hand
	$(BIN)/pytest -m accuracy tests/page

lint: install ## check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

chaos: install ## crash the service and Kafka at random, and count the verdicts
	$(BIN)/python -m tests.chaos $(ARGS)

bench: install .venv-quix/installed ## measure throughput and latency
	$(BIN)/python -m benchmarks $(ARGS)

schemas: install ## write schemas/ from the models
	$(BIN)/crossfoot schemas --export schemas

docs: install ## write the reference in docs/checks.md from the checks
	$(BIN)/python -m crossfoot.checks.reference docs/checks.md

weights: install ## fit the page reader's weights (needs the published documents)
	$(BIN)/python -m tests.page.training_set | $(BIN)/crossfoot train --from-scratch --output consumer/crossfoot/page/weights.toml

lock: ## write requirements/ from pyproject.toml (needs uv)
	$(LOCK) --extra review --extra postgres --extra msk --output-file requirements/runtime.txt
	$(LOCK) --all-extras --group dev --output-file requirements/dev.txt
	$(UV) pip compile --group quix --quiet --universal --python-version 3.11 --no-header --no-annotate --output-file requirements/quix.txt

# Progress goes to stderr, so that `make demo > verdicts.jsonl` holds only verdicts.
.venv/installed: pyproject.toml requirements/dev.txt requirements/java.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Crossfoot needs Python 3.11 or later: try make PYTHON=python3.11")'
	@echo "Installing into .venv ..." >&2
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(PIP_INSTALL) --requirement requirements/dev.txt >&2
	@$(PIP_INSTALL) --no-build-isolation --editable . >&2
	@$(BIN)/python -c 'from crossfoot.local.java import find_java; find_java()' 2>/dev/null \
		|| $(PIP_INSTALL) --requirement requirements/java.txt >&2
	@touch $@

# Quix Streams needs an older Kafka client than Crossfoot does, so it has an environment of its own.
.venv-quix/installed: requirements/quix.txt
	$(PYTHON) -m venv .venv-quix
	.venv-quix/bin/python -m pip install --quiet --disable-pip-version-check --no-deps --requirement requirements/quix.txt
	@touch $@
