PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
# The two test processes already fill two cores, and numpy's threads would only wait on each other.
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadgroup

.PHONY: run test setup lint bench peers

run: .venv/.product
	@exec $(BIN)/tacomet serve $(if $(PORT),--port $(PORT))

# With a PostgreSQL server named, the tests that use the database run a second time on it.
test: .venv/.development
	$(PYTEST)
ifdef TACOMET_TEST_POSTGRES
	TACOMET_TEST_ON_POSTGRES=1 $(PYTEST) -m '(django_db or end_to_end) and not any_database'
endif

setup: .venv/.development

lint: .venv/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	TACOMET_HOME=.mypy_cache/home $(BIN)/mypy
	$(BIN)/lint-imports

# BENCH holds options, such as --quick. TACOMET_TEST_DATA names the folder of public data.
bench: .venv/.development peers
	$(BIN)/python benchmarks/table.py $(BENCH)

peers: .peers/.installed

.peers/.installed: benchmarks/peers.txt | $(BIN)/python
	$(BIN)/python -m venv .peers
	.peers/bin/python -m pip install --quiet --requirement $<
	@touch $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14))' || \
		{ echo "TaCOMET Lab needs Python 3.14. Name yours: make PYTHON=/path/to/python" >&2; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --upgrade pip

.venv/.product: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv. The first time takes a few minutes."
	$(INSTALL) .
	@touch $@

.venv/.development: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv, with the development tools."
	$(INSTALL) '.[dev]'
	@touch $@ .venv/.product
