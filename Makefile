PYTHON ?= python3
BIN := .venv/bin
# Passed on to the command, as in `make run ARGS="--port 8080"`.
ARGS ?=

.PHONY: run test lint bench browser constraints

run: .venv/.run
	$(BIN)/agentrun serve $(ARGS)

test: .venv/.test browser
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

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
