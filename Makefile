# Every target sets up what it needs, in $(VENV). docs/development.md describes them.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
PYTEST := $(BIN)/python -m pytest -q -n auto --maxprocesses 4
BUILD_INPUTS := pyproject.toml setup.py $(wildcard src/bitlayout/native/*.[ch] src/bitlayout/native/*/*.[ch])
BENCHMARKS ?= records sequences sequence_tables columns layouts cliffs streams stream_limits streaming loading kaitai
FUZZ_SECONDS ?= 60
FUZZ := $(BIN)/python tests/fuzz/run.py $$target -max_total_time=$(FUZZ_SECONDS)
# Without cached bytecode, each process that a test starts would compile the whole package.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-all test-sanitized test-uncompiled test-lowest test-free-threaded test-aarch64 \
	fuzz bench docs

demo: $(VENV)/.installed
	$(BIN)/bitlayout decode nvidia:gmma_descriptor 0x4000004000011a40

test: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	BITLAYOUT_BUILD=strict $(PYTEST) -m 'not slow'

# All that `test` leaves out.
test-all: $(VENV)/.dev test-sanitized docs
	BITLAYOUT_BUILD=strict $(PYTEST) -m slow

# Fails on a broken link or anchor, and on a page that the navigation lacks.
docs: $(VENV)/.dev
	rm -rf build/manual
	mkdir -p build/manual/benchmarks
	cp -R README.md CHANGELOG.md LICENSE docs examples layouts build/manual
	cp benchmarks/README.md build/manual/benchmarks
	$(BIN)/python -m mkdocs build

BUILD_SANITIZED = BITLAYOUT_BUILD=sanitize \
	$(BIN)/python setup.py -q build --force --build-lib $@ --build-temp $@-objects
# CPython never frees all it has, so leaks are a test's job.
SANITIZED := PYTHONMALLOC=malloc \
	ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1:verify_asan_link_order=0

build/sanitized: $(VENV)/.dev FORCE
	$(BUILD_SANITIZED)

test-sanitized: build/sanitized
	$(SANITIZED) PYTHONPATH=build/sanitized BITLAYOUT_BUILD=sanitize \
	LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so)" \
	$(PYTEST) --capture=sys tests/engines tests/columns tests/streams tests/checksums tests/codec \
		tests/compiler tests/numeric tests/sequences tests/fuzz \
		--ignore tests/columns/test_dask.py --ignore tests/codec/test_typing.py

# In an environment of its own, since an editable install would lend it the extension.
test-uncompiled:
	$(PYTHON) -m venv --clear $(VENV)-uncompiled
	rm -rf build/lib.*
	CC=false $(VENV)-uncompiled/bin/python -m pip install --quiet '.[test]'
	$(VENV)-uncompiled/bin/bitlayout --version | grep 'python engine'
	$(VENV)-uncompiled/bin/python -m pytest -q -n auto --maxprocesses 4

# The oldest versions that pyproject.toml allows, with current test tools.
test-lowest:
	$(PYTHON) -m venv --clear $(VENV)-lowest
	sed -n '/^dependencies/,/^all/p' pyproject.toml | grep -o '"[^"]*>=[^"]*"' \
		| sed 's/"//g; s/\[.*\]//; s/>=/==/' > $(VENV)-lowest/lowest.txt
	BITLAYOUT_BUILD=strict $(VENV)-lowest/bin/python -m pip install --quiet -c $(VENV)-lowest/lowest.txt '.[test]'
	$(VENV)-lowest/bin/python -m pytest -q -n auto --maxprocesses 4

# What the tests of the C need, for Pythons that not every test tool is built for.
CORE_PACKAGES := annotated-types beautifulsoup4 construct crccheck markdown-it-py numpy pydantic pyyaml \
	rich typer pyarrow setuptools pytest hypothesis dpkt 'dask[dataframe]' jsonschema ml_dtypes \
	pymavlink pyrtcm pyubx2
# $(call test_core,FOLDER,TESTS) builds and tests with FOLDER/bin/python.
test_core = export BITLAYOUT_BUILD=strict PYTHONPATH=$(CURDIR)/$(1)/built && rm -rf $(1)/built && \
	$(1)/bin/python setup.py -q build --force --build-lib $(1)/built --build-temp $(1)/objects && \
	$(1)/bin/python -m pytest -q -m 'not slow' --ignore tests/columns/test_dask.py $(2)

FREE_THREADED_PYTHON ?= python3.14t

build/free-threaded:
	$(FREE_THREADED_PYTHON) -m venv $@
	$@/bin/python -m pip install --quiet $(CORE_PACKAGES) || { rm -r $@; false; }

# Polars has no wheel for it, and importing lxml would switch the GIL on.
test-free-threaded: export PYTHON_GIL = 0
test-free-threaded: build/free-threaded
	$(call test_core,$<,$$(grep -rl --include='*.py' '^import polars' tests | sed 's/^/--ignore=/') \
		tests/engines tests/columns tests/streams)

build/aarch64:
	PYTHON=$(PYTHON) tests/platforms/aarch64-python $@ $(CORE_PACKAGES) polars || { rm -r $@; false; }

# Emulation is slow, so by default these are the tests that bear most on the C.
AARCH64_TESTS ?= -k 'not python' $(addprefix tests/engines/test_,every_check.py charsets.py) \
	$(addprefix tests/columns/test_,values.py checksums.py checks.py buffers.py kernel_guards.py) \
	$(addprefix tests/streams/test_,framing.py pack.py framer_safety.py stream_properties.py)

test-aarch64: build/aarch64
	$(call test_core,$<,$(AARCH64_TESTS))

# libFuzzer follows only the C that clang has built.
build/fuzzed: $(VENV)/.dev FORCE
	CC=clang CFLAGS=-fsanitize=fuzzer-no-link $(BUILD_SANITIZED)

fuzz: build/fuzzed
	$(INSTALL) atheris
	for target in literals yaml json toml sequential keys patch svd dbc table markdown ksy xtce mavlink \
			dump rows can_log capture; do \
		PYTHONPATH=tests $(FUZZ) || exit; \
	done
	for target in engines expressions sequences framer forgery; do \
		$(SANITIZED) PYTHONPATH=build/fuzzed:tests \
		LD_PRELOAD="$$($(BIN)/python -c 'import atheris; print(atheris.path())')/asan_with_fuzzer.so" \
		$(FUZZ) || exit; \
	done

bench: $(VENV)/.installed
	$(INSTALL) -e '.[bench]'
	for name in $(BENCHMARKS); do $(BIN)/python benchmarks/$$name.py || exit; done

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: $(BUILD_INPUTS) | $(BIN)/python
	$(INSTALL) -e .
	touch $@

$(VENV)/.dev: $(BUILD_INPUTS) | $(BIN)/python
	BITLAYOUT_BUILD=strict $(INSTALL) -e '.[dev]'
	touch $@ $(VENV)/.installed

FORCE:
