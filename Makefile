# A thin front to the composer. Every target but `clean` first sets up what is missing.
BIN := .venv/bin

.PHONY: setup run test test-long lint format clean

setup:
	@sh tools/setup.sh

run: setup
	$(BIN)/janus run composer-specs/memcached.toml

test: setup
	$(BIN)/pytest -m "not long"

test-long: setup
	$(BIN)/pytest

lint: setup
	$(BIN)/python -m composer.lint

format: setup
	$(BIN)/python -m composer.lint --format

clean:
	rm -rf build .hypothesis .mypy_cache .pytest_cache .ruff_cache
