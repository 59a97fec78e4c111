PYTHON ?= python3
CORES ?= all
BIN := .venv/bin

.PHONY: run test test-deployment lint benchmark

# Pass Snakemake's options as ARGS, such as ARGS="--configfile mine.yaml".
run: .venv/installed
	$(BIN)/snakemake --cores $(CORES) --rerun-incomplete $(ARGS)

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

test-deployment: .venv/installed-dev
	$(BIN)/pytest -m deployment $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow/rules
	$(BIN)/snakemake --lint

benchmark: .venv/installed-dev
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --constraint constraints.txt --editable '.[geo]'
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --constraint constraints.txt --editable '.[dev]'
	touch $@ .venv/installed
