PYTHON ?= python3
BIN := .venv/bin
# Passed on to the command, as in `make run ARGS="--port 8080"`.
ARGS ?=

.PHONY: run test test-postgres faults programs lint bench browser constraints

run: .venv/.run
	$(BIN)/agentrun serve $(ARGS)

test: .venv/.test browser programs editor/client/node_modules/axe-core
	$(BIN)/pytest -n 3 --dist loadfile $(ARGS)

# The same tests, on a Postgres server that they start for themselves.
test-postgres:
	AGENTRUN_TEST_DATABASE=postgres $(MAKE) test

# 5,000 runs and 200 faults on each database.
faults: .venv/.test programs
	$(BIN)/python -m tests.faults.harness --database sqlite $(ARGS)
	$(BIN)/python -m tests.faults.harness --database postgres $(ARGS)

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	export AGENTRUN_DATA_DIR=.venv/lint-data && $(BIN)/mypy && \
		$(BIN)/python manage.py makemigrations --check --dry-run

bench: .venv/.test
	$(BIN)/python -m tests.benchmarks.side_by_side $(ARGS)

# Debian's Chromium if it is there or may be installed, and otherwise Playwright's own.
browser: .venv/.test
	@command -v chromium >/dev/null || command -v chromium-browser >/dev/null || \
		{ [ "$$(id -u)" = 0 ] && grep -qs '^ID=debian' /etc/os-release && apt-get update -q && \
		  DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends chromium; } || \
		$(BIN)/playwright install chromium

# What the tests start besides: Postgres, nginx and openssl, from Debian if they may be installed.
programs:
	@{ ls /usr/lib/postgresql/*/bin/initdb && ls /usr/sbin/nginx && command -v openssl; } >/dev/null 2>&1 || \
		! { [ "$$(id -u)" = 0 ] && grep -qs '^ID=debian' /etc/os-release; } || \
		{ apt-get update -q && DEBIAN_FRONTEND=noninteractive \
		  apt-get install -qy --no-install-recommends postgresql nginx-light openssl; }

# For the accessibility test, which is skipped where there is no npm.
editor/client/node_modules/axe-core:
	@! command -v npm >/dev/null || (cd editor/client && npm ci --no-audit --no-fund)

constraints: .venv/.test
	$(BIN)/pip list --format=freeze --exclude-editable --exclude pip --exclude setuptools > constraints.txt

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/.test: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@ .venv/.run
