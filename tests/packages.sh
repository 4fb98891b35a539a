#!/bin/sh
# The sdist, the wheel built from it, and an install from git each solve the samples outside the checkout.
set -eu
checkout=$(pwd)
work=$(mktemp -d)
trap 'rm -rf "$work" "$checkout/knn_cli.egg-info"' EXIT
python=$checkout/$PYTHON

"$python" -m build --outdir "$work/dist" . >"$work/build.log" 2>&1 || { cat "$work/build.log"; exit 1; }
cd "$work"
"$python" -m venv env
for package in dist/*.whl dist/*.tar.gz "git+file://$checkout"; do
  env/bin/pip install --quiet --disable-pip-version-check --no-cache-dir "$package"
  for input in "$checkout"/samples/*.in; do
    env/bin/knn < "$input" | diff - "${input%.in}.out"
  done
  env/bin/knn judge "$checkout/samples" >/dev/null
  env/bin/knn makedata --seed 1 | env/bin/python -m knn_cli classify --index brute >/dev/null
  for set in plain avx2 avx512 vnni; do  # each library is there, whatever this processor runs
    ls env/lib/*/site-packages/knn_cli/_$set.*.so >/dev/null
  done
  env/bin/pip uninstall --quiet --yes knn-cli
  echo "ok: $package"
done
