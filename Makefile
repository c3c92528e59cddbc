PYTHON ?= python3
BIN := .venv/bin
SERVERS := redis-server minio-server postgresql docker-compose kustomize
PIN := uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header --no-annotate

.PHONY: demo test lint cluster pins servers

demo: .venv/runtime.done
	$(BIN)/mammetry demo

test: .venv/dev.done servers
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/dev.done
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

cluster: .venv/runtime.done servers
	$(BIN)/python deploy/cluster.py

pins:
	$(PIN) pyproject.toml -o requirements/runtime.txt
	$(PIN) requirements/build.in -c requirements/runtime.txt -o requirements/build.txt
	$(PIN) pyproject.toml --extra dev -c requirements/runtime.txt -c requirements/build.txt -o requirements/dev.txt

servers:
	@if [ -e .tools/done ]; then :; \
	elif command -v micromamba >/dev/null; then \
		rm -rf .tools && micromamba create --yes --quiet --prefix "$(CURDIR)/.tools" \
			--override-channels --channel conda-forge $(SERVERS) && touch .tools/done; \
	else \
		echo "micromamba is not installed, so only servers on PATH are used. Tests that need another are skipped."; \
		echo "Install micromamba and run this again to get: $(SERVERS)."; \
	fi

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14) and "Mammetry needs Python 3.11 to 3.13. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/%.done: requirements/%.txt requirements/build.txt pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --require-hashes -r $< -r requirements/build.txt
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation --editable .
	@touch $@
