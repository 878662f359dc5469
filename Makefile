PYTHON ?= python3
BIN := .venv/bin
READY := .venv/installed

ifneq ($(wildcard ../shared/data),)
RANKWISE_DATA ?= ../shared/data
export RANKWISE_DATA
endif

.PHONY: reports test quick lab speed installs published

reports: $(READY)
	$(BIN)/rankwise report --out reports/latest

test: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python -m pytest -n 2 --dist loadfile

quick: $(READY)
	$(BIN)/ruff check .
	$(BIN)/python -m pytest -n 2 --dist loadfile -q -m "not slow"

lab: $(READY)
	$(BIN)/rankwise lab notebooks

speed: $(READY)
	@for script in benchmarks/time_*.py; do $(BIN)/python $$script || exit 1; done

installs: $(READY)
	$(BIN)/python tests/installs.py

# The committed reports. They need the real data.
published: $(READY)
	$(BIN)/rankwise report start toxpi_basics simulation pair_basics write_evotsp geo_step_by_step your_toxpi \
		your_expression toxpi_uncertainty write_posterior new_platform --out reports/published
	$(BIN)/rankwise report uvcb -p data uvcb --out reports/published
	$(BIN)/rankwise report benchmark -p trials 2000 -p data_sets 20 -p survey_trials 150 --out reports/published
	$(BIN)/rankwise report microarray -p repeats 20 -p options_on all --out reports/published
	rm -rf reports/published/previous

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[test]"
	touch $@
