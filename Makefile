# Needs Python 3.11 or later, git and make. Each target creates .venv and installs what it uses.

PYTHON ?= $(shell for name in python3 python3.14 python3.13 python3.12 python3.11 python; do \
	$$name -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$name && break; done)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
COMPILE := $(BIN)/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 \
	--custom-compile-command 'make lock'
# Without npm, the tests that use these packages skip and say so.
NODE_PACKAGES := $(if $(shell command -v npm),tests/node_modules/.package-lock.json)
QUICK_TESTS := $(addprefix tests/,golden text analysis writing render config git \
	app/test_story.py app/test_privacy.py app/publish/test_delivery.py app/send/test_safe.py)
# Among those, these need a browser or take many seconds.
SLOW_TESTS := $(addprefix --ignore=tests/,render/site/test_reading.py render/test_packet.py \
	render/test_markdown_properties.py writing/editor/test_model_servers.py)

.PHONY: help install run test check golden fuzz lint demo live benchmarks lock

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "make %-12s %s\n", $$1, $$2 }' Makefile

install: .venv/.run ## Install the digestbot command in .venv/bin

run: .venv/.run ## Start the app
	@exec $(BIN)/digestbot serve $(ARGS)

test: .venv/.dev $(NODE_PACKAGES) ## Run the tests; ARGS goes to pytest
	$(BIN)/python -m pytest -n 2 $(ARGS)

check: .venv/.dev ## Run the part of the tests that takes about a minute
	$(BIN)/python -m pytest -n 2 --quiet -k 'not postgres and not discussion and not browser' $(QUICK_TESTS) $(SLOW_TESTS) $(ARGS)

golden: .venv/.dev ## Record the digests in tests/golden anew
	$(BIN)/python -m pytest --quiet tests/golden --update-golden

fuzz: .venv/.dev ## Feed hostile text to the parsers, with caps on time and memory
	$(BIN)/python -m tests.fuzz $(ARGS)

lint: .venv/.dev ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict bot
	$(BIN)/lint-imports --no-cache

demo: .venv/.dev ## Play the whole story against a fake GitHub; REPO='PATH ...' supplies real history
	@$(BIN)/python -m tests.demo $(REPO) $(ARGS)

live: .venv/.run ## Try the assumptions about GitHub on GitHub itself, in the scratch repository REPO=OWNER/NAME
	@$(BIN)/python -m tests.live $(REPO)

benchmarks: .venv/.dev ## Measure speed and memory
	$(BIN)/python -m benchmarks $(ARGS)

lock: | .venv/.created ## Bring the lock files in line with pyproject.toml; ARGS=--upgrade takes new releases
	$(INSTALL) uv
	$(COMPILE) --extra postgres --output-file requirements.txt $(ARGS)
	$(COMPILE) --all-extras --constraints requirements.txt --no-annotate --output-file requirements-dev.txt $(ARGS)

.venv/.created:
	@test -n "$(PYTHON)" || { echo "Python 3.11 or later was not found. Name it: make PYTHON=/path/to/python" >&2; exit 2; }
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@touch $@

.venv/.run: requirements.txt pyproject.toml | .venv/.created
	$(INSTALL) --requirement requirements.txt --editable .
	$(BIN)/python -m compileall -q bot
	@touch $@

.venv/.dev: requirements-dev.txt .venv/.run
	$(INSTALL) --requirement requirements-dev.txt
	@touch $@

tests/node_modules/.package-lock.json: tests/package.json tests/package-lock.json
	npm ci --prefix tests --no-audit --no-fund
