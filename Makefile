# Every target sets up what it needs in .venv. Set-up writes to stderr only, and never reads stdin.
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
# pip speaks only if it fails.
install = $(BIN)/python -m pip install --no-input $(1) >$(VENV)/pip.log 2>&1 || { cat $(VENV)/pip.log; exit 1; }
SOURCES := pyproject.toml $(shell find knn_cli -name '*.py' -o -name '*.pxd')
# `make run` compiles for this processor alone, so its stamp names the processor. Tests need every build.
PROCESSOR := $(firstword $(shell grep -sm1 '^flags' /proc/cpuinfo | cksum))
NATIVE_BUILD := $(VENV)/.built-$(PROCESSOR)
EVERY_BUILD := $(VENV)/.built-all
BUILD := $(if $(KNN_INSTRUCTION_SET),$(EVERY_BUILD),$(NATIVE_BUILD))

# A stamp means nothing once the libraries are gone.
$(if $(wildcard knn_cli/_plain.*.so knn_cli/_avx*.so knn_cli/_vnni.*.so),,$(shell rm -f $(VENV)/.built-*))

.PHONY: build run test lint bench fuzz packages aarch64 clean

run: $(BUILD)
	@exec $(BIN)/knn $(ARGS)

build: $(BUILD)

test: $(EVERY_BUILD) $(VENV)/.test
	@$(BIN)/python -m pytest $(ARGS)

lint: $(BUILD) $(VENV)/.lint
	@$(BIN)/ruff check . && $(BIN)/ruff format --check . && $(BIN)/mypy

bench: $(BUILD) $(VENV)/.bench
	@$(BIN)/python tests/bench/run.py $(ARGS)

fuzz: $(BUILD)
	@PYTHON=$(BIN)/python sh tests/fuzz/run.sh $(ARGS)

packages: $(BUILD) $(VENV)/.packages
	@PYTHON=$(BIN)/python sh tests/packages.sh

aarch64: $(BUILD) $(VENV)/.cross
	@sh tests/aarch64.sh $(or $(ARGS),tests/search/test_indexes.py tests/search/test_filters.py tests/core/test_metrics.py)

clean:
	@rm -rf $(VENV) .build .hypothesis .*_cache
	@find knn_cli tests \( -name '*.so' -o -name __pycache__ \) -prune -exec rm -rf {} +

ifndef SETTING_UP
# Both ends of `make -s run | make -s run` may get here at once, so one waits for the other.
ONE_AT_A_TIME := $(if $(shell command -v flock),flock Makefile)
SET_UP = @$(ONE_AT_A_TIME) $(MAKE) -s --no-print-directory SETTING_UP=1 $@ </dev/null >&2

$(NATIVE_BUILD) $(EVERY_BUILD): $(SOURCES)
	$(SET_UP)

$(VENV)/.%: pyproject.toml
	$(SET_UP)
else
$(VENV)/.created:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null || \
		{ echo "knn needs Python 3.10 or newer: install it, or name it with PYTHON=..."; exit 1; }
	command -v $(CC) >/dev/null || \
		{ echo "knn needs a C compiler: install gcc or clang, or name it with CC=..."; exit 1; }
	$(PYTHON) -c 'import os, sys, sysconfig; sys.exit(not os.path.exists(sysconfig.get_path("include") + "/Python.h"))' || \
		{ echo "knn needs Python's header files: on Debian and Ubuntu, install python3-dev"; exit 1; }
	$(PYTHON) -m venv $(VENV) || \
		{ echo "knn needs Python's venv module: on Debian and Ubuntu, install python3-venv"; exit 1; }
	$(call install,--upgrade 'pip>=25.2')
	touch $@

$(NATIVE_BUILD): export KNN_NATIVE_ONLY = 1
$(NATIVE_BUILD) $(EVERY_BUILD): $(SOURCES) | $(VENV)/.created
	echo "compiling knn, which takes up to a minute the first time"
	find knn_cli -name '*.so' -delete
	rm -f $(VENV)/.built-*
	$(call install,--editable .)
	rm -rf knn_cli.egg-info
	$(BIN)/python -m compileall -q knn_cli
	touch $@ $(NATIVE_BUILD)

# A dependency group of pyproject.toml.
$(VENV)/.%: pyproject.toml | $(VENV)/.created
	$(call install,--group $*)
	touch $@
endif
