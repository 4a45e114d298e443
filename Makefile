# A thin front to the composer. Every target but `clean` first sets up what is missing.
BIN := .venv/bin
PYTEST := $(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

.PHONY: setup run test test-long bench figures iso lint format clean

setup:
	@sh tools/setup.sh

run: setup
	$(BIN)/janus run composer-specs/memcached.toml

test: setup
	$(PYTEST) -m "not long"

test-long: setup
	$(PYTEST)

bench: setup
	$(BIN)/janus bench

# ONLY narrows it: to some benchmarks' names, to `cycles`, or to `docs`, which measures nothing.
figures: setup
	$(BIN)/python -m bench.harness.figures $(ONLY)

iso: setup
	mkdir -p build
	$(BIN)/janus build memcached --iso -o build/janus.iso

lint: setup
	$(BIN)/python -m lint

format: setup
	$(BIN)/python -m lint --format

clean:
	rm -rf build .hypothesis .mypy_cache .pytest_cache .ruff_cache
