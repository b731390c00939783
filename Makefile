PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.installed
DEMO_READY := $(VENV)/.installed-for-demo
PIP_INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-warn-conflicts \
	--only-binary :all:
PYTEST := $(BIN)/python -m pytest --quiet --numprocesses auto --dist worksteal

.PHONY: install generate format lint test test-servers test-uvloop test-slow demo cassettes bench
.PHONY: check-wheel check-installs

install: $(READY)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(READY): pyproject.toml | $(BIN)/python
	$(PIP_INSTALL) --upgrade --group dev --editable ".[testing,aiohttp,cli,postgres,storage]"
	$(PIP_INSTALL) --no-deps --group parser
	touch $@ $(DEMO_READY)

$(DEMO_READY): pyproject.toml | $(BIN)/python
	$(PIP_INSTALL) --editable ".[testing]"
	touch $@

generate: $(READY)
	@$(BIN)/python -m codegen

format: $(READY)
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format --quiet .

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check --quiet .
	$(BIN)/python -m codegen --check
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(PYTEST) -m "not slow"

# Needs PostgreSQL, PgBouncer, Redis and SeaweedFS to be installed, which .ci/run does.
test-servers: $(READY)
	PATH="$$PATH:$(abspath $(VENV))/servers/bin" $(PYTEST) --dist loadfile tests/with_servers
	$(PYTEST) -p tests.with_servers.postgres_journal tests/pay_once

test-uvloop: $(READY)
	$(PYTEST) -p tests.async_only --uvloop

test-slow: $(READY)
	$(PYTEST) -m slow

demo: $(DEMO_READY)
	@$(BIN)/python examples/demo.py

cassettes: $(READY)
	rm -f tests/cassettes/*.yaml
	$(BIN)/pytest --quiet tests/test_cassettes.py --record-cassettes

bench: $(READY)
	@$(BIN)/python -m benchmarks

check-wheel: $(READY)
	$(BIN)/pytest --quiet tests/installs.py -k wheel

check-installs: $(READY)
	$(BIN)/pytest --quiet tests/installs.py
