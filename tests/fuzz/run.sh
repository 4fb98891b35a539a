#!/bin/sh
# Builds a copy with the sanitizers, then runs the tests and the mutated inputs on it.
# Use: run.sh [COUNT [TEST_FILE...]]
set -eu
copy=.build/fuzz
mkdir -p $copy
rm -rf $copy/knn_cli $copy/tests $copy/samples $copy/docs
tar -c --exclude='*.so' --exclude=__pycache__ knn_cli tests samples docs pyproject.toml README.md Makefile | tar -x -C $copy
python=$(pwd)/$PYTHON
cd $copy
export KNN_SANITIZE=1 CC=gcc
rm -f .venv/.built-*
make -s PYTHON="$python" .venv/.built-all .venv/.test

# Python itself is not instrumented, so the runtime must load first, and Python's leaks are not ours.
LD_PRELOAD="$(gcc -print-file-name=libasan.so) $(gcc -print-file-name=libstdc++.so.6)"
export LD_PRELOAD PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1:quarantine_size_mb=16
count=${1:-1000000}
shift $(($# > 0))
.venv/bin/python -m pytest -q "$@"
.venv/bin/python tests/fuzz/mutate.py "$count"
