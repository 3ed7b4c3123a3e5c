PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
# Checks load Django's settings, which must not touch a real data folder.
SCRATCH := HARK_DATA_DIR=.venv/scratch

.PHONY: install run demo test test-slow coverage test-browser test-services test-packaging test-agents test-full-disk conformance fuzz bench bench-hooks bench-checks bench-growth bench-repository lint docs screenshots constraints

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(INSTALL) .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(INSTALL) '.[test,lint]'
	@touch $@ .venv/installed

.venv/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Hark needs Python 3.11 or newer: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

run: install
	@$(BIN)/hark serve $(ARGS)

demo: install
	@$(BIN)/hark serve --demo $(ARGS)

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal $(ARGS)

test-slow:
	$(MAKE) test ARGS="-m 'slow and not exhaustive' $(ARGS)"

coverage: .venv/installed-dev
	$(MAKE) test ARGS="--cov --cov-report html --cov-report term:skip-covered $(ARGS)"

test-browser: .venv/installed-dev .venv/axe
	$(BIN)/pytest --numprocesses 2 -m browser $(ARGS)

.venv/axe: | .venv/installed
	npm install --prefix $@ --no-audit --no-fund --ignore-scripts axe-core@4.14.1

test-services: .venv/installed-dev
	$(BIN)/pytest --numprocesses 3 -m services $(ARGS)

test-packaging: .venv/installed-dev
	$(BIN)/pytest -m packaging $(ARGS)

# The agents run with an empty environment, in a network namespace that has only loopback.
test-agents: .venv/installed-dev .venv/agents
	unshare --net --map-root-user sh -c 'ip link set lo up && $(BIN)/pytest -m agents $(ARGS)'

.venv/agents: | .venv/installed
	npm install --prefix $@ --no-audit --no-fund --ignore-scripts @anthropic-ai/claude-code@2.1.358 \
		@openai/codex@0.177.3 @google/gemini-cli@0.72.0 opencode-ai@1.19.5 prettier@3.10.3

test-full-disk: .venv/installed-dev
	unshare --mount --map-root-user $(BIN)/pytest -m disk $(ARGS)

# In a namespace that has only loopback, since the API can be told to fetch a repository.
fuzz: .venv/installed-dev
	$(BIN)/python -m pip install --quiet schemathesis==4.32.5
	unshare --net --map-root-user sh -c 'ip link set lo up && $(BIN)/python -m tests.journeys.fuzz'

bench: .venv/installed-dev .venv/peer
	$(BIN)/python -m benchmarks.scale .venv/peer $(ARGS)
	$(BIN)/python -m benchmarks.pages
	DATABASE_URL= $(BIN)/python -m benchmarks.bulk
	DATABASE_URL= $(BIN)/python -m benchmarks.crowd
	$(BIN)/python -m benchmarks.hooks
	$(BIN)/python -m benchmarks.checks
	$(BIN)/python -m benchmarks.plan
	$(BIN)/python -m benchmarks.reach

.venv/peer: | .venv/installed
	$(PYTHON) -m venv $@
	$@/bin/python -m pip install --quiet agent-memory-bridge==0.36.0

bench-hooks: .venv/installed-dev
	$(BIN)/python -m benchmarks.hooks

bench-checks: .venv/installed-dev
	$(BIN)/python -m benchmarks.checks

bench-growth: .venv/installed-dev
	$(BIN)/python -m benchmarks.worst_cases
	$(BIN)/python -m benchmarks.growth

bench-repository: .venv/installed-dev
	$(BIN)/python -m benchmarks.repository

conformance: .venv/installed-dev
	$(BIN)/pytest -m conformance $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/djlint templates --check --lint --quiet
	$(SCRATCH) $(BIN)/mypy
	$(BIN)/lint-imports
	$(SCRATCH) $(BIN)/python manage.py makemigrations --check --dry-run

docs: install
	$(SCRATCH) $(BIN)/python manage.py shell --verbosity 0 --command \
		'from hark.server.mcp.reference import reference; print(reference())' > docs/mcp.md
	$(SCRATCH) $(BIN)/python -c \
		'from hark.client.cli.reference import reference; print(reference())' > docs/cli.md

screenshots: .venv/installed-dev
	$(BIN)/python -m tests.journeys.screenshots docs/images

constraints:
	uv pip compile --quiet --universal --all-extras --python-version 3.11 --no-header \
		--no-annotate --upgrade pyproject.toml --output-file constraints.txt
