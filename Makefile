PYTHON ?= python3
VENV ?= .venv
EXTRAS ?= dev,book
BIN := $(VENV)/bin
READY := $(VENV)/.ready
TOOLS := $(VENV)/.tools
# A folder made by `make wheelhouse` lets the installation run with no network.
FROM := $(if $(wildcard wheelhouse),--no-index --find-links wheelhouse)

.PHONY: install tools demo lab test lint notebooks lessons bench book newest wheelhouse constraints platforms

install: $(READY)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install $(FROM) --constraint constraints.txt --editable .
	touch $@

# What a student does not need: the tests', the linters' and the book's packages.
tools: $(TOOLS)

$(TOOLS): $(READY)
	$(BIN)/python -m pip install $(FROM) --constraint constraints.txt --editable ".[$(EXTRAS)]"
	touch $@

demo: $(READY)
	$(BIN)/glitchlab demo

lab: $(READY)
	$(BIN)/glitchlab lab

test: $(TOOLS)
	$(BIN)/pytest --numprocesses 2 -m "not lesson"

lint: $(TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

notebooks: $(READY)
	$(BIN)/python -m challenge.course.lessons

lessons: $(TOOLS)
	$(BIN)/pytest --numprocesses 2 -m lesson --durations 0

bench: $(TOOLS)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[peers]"
	for script in benchmarks/bench_*.py; do $(BIN)/python $$script || exit 1; done

book: $(TOOLS)
	$(BIN)/python docs/book/build.py

# Ignores the pins, because upgrades are what usually breaks a course.
newest:
	$(PYTHON) -m venv --clear build/newest
	build/newest/bin/python -m pip install --editable ".[dev]"
	build/newest/bin/pytest --numprocesses 2 -m lesson -k "not untouched"

wheelhouse: $(READY)
	$(BIN)/python -m pip download --dest wheelhouse --constraint constraints.txt ".[$(EXTRAS)]"

# That every pinned package has a wheel for each platform and Python.
PLATFORMS := x86_64-manylinux_2_28 aarch64-manylinux_2_28 aarch64-apple-darwin x86_64-pc-windows-msvc
platforms: $(TOOLS)
	for platform in $(PLATFORMS); do for python in 3.11 3.12 3.13 3.14; do \
		MACOSX_DEPLOYMENT_TARGET=14.0 $(BIN)/uv pip compile pyproject.toml --constraint constraints.txt --quiet \
			--only-binary :all: --python-platform $$platform --python-version $$python >/dev/null \
			|| { echo "No wheels for $$platform, Python $$python"; exit 1; }; \
	done; done

constraints:
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file constraints.txt
