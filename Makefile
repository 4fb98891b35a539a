# Every target sets up what it needs in .venv. Set-up writes to stderr only, and never reads stdin.
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
# pip speaks only if it fails.
install = $(BIN)/python -m pip install --no-input $(1) >$(VENV)/pip.log 2>&1 || { cat $(VENV)/pip.log; exit 1; }
SOURCES := pyproject.toml $(shell find knn_cli -name '*.py' -o -name '*.pxd')

.PHONY: run test lint bench fuzz packages aarch64 clean

run: $(VENV)/.built
	@exec $(BIN)/knn $(ARGS)

test: $(VENV)/.built $(VENV)/.test
	@$(BIN)/python -m pytest $(ARGS)

lint: $(VENV)/.built $(VENV)/.lint
	@$(BIN)/ruff check . && $(BIN)/ruff format --check . && $(BIN)/mypy

bench: $(VENV)/.built $(VENV)/.bench
	@$(BIN)/python tests/bench/run.py $(ARGS)

fuzz: $(VENV)/.built
	@PYTHON=$(BIN)/python sh tests/fuzz/run.sh $(ARGS)

packages: $(VENV)/.built $(VENV)/.packages
	@PYTHON=$(BIN)/python sh tests/packages.sh

aarch64: $(VENV)/.built $(VENV)/.cross
	@sh tests/aarch64.sh $(or $(ARGS),tests/test_indexes.py tests/test_filters.py tests/test_metrics.py)

clean:
	@rm -rf $(VENV) .build .hypothesis .*_cache
	@find knn_cli tests \( -name '*.so' -o -name __pycache__ -o -name 'avx*' \) -prune -exec rm -rf {} +

ifndef SETTING_UP
# Both ends of `make -s run | make -s run` may get here at once, so one waits for the other.
ONE_AT_A_TIME := $(if $(shell command -v flock),flock Makefile)
SET_UP = @$(ONE_AT_A_TIME) $(MAKE) -s --no-print-directory SETTING_UP=1 $@ </dev/null >&2

$(VENV)/.built: $(SOURCES)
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

$(VENV)/.built: $(SOURCES) | $(VENV)/.created
	echo "compiling knn, which takes a minute or two the first time"
	$(call install,--editable .)
	rm -rf knn_cli.egg-info
	$(BIN)/python -m compileall -q knn_cli
	touch $@

# A dependency group of pyproject.toml.
$(VENV)/.%: pyproject.toml | $(VENV)/.created
	$(call install,--group $*)
	touch $@
endif
