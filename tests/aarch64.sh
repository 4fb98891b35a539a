#!/bin/sh
# Cross-builds for aarch64, runs the oracle tests under qemu-user, and compares answers with this machine's.
# Needs Debian 12 with gcc-aarch64-linux-gnu and qemu-user. It installs nothing outside .build.
set -eu
native=$(pwd)/.venv/bin
work=$(pwd)/.build/aarch64
root=$work/root

if [ ! -d "$work/site" ]; then
  mkdir -p "$work/lists/partial" "$work/cache/archives/partial"
  apt="apt-get -qq -y -o APT::Architecture=arm64 -o APT::Architectures::=arm64 -o Dir::State::status=/dev/null
    -o Dir::State::Lists=$work/lists -o Dir::Cache=$work/cache"
  $apt update
  $apt install --download-only --no-install-recommends python3.11 libpython3.11-dev libstdc++6
  for package in "$work"/cache/archives/*.deb; do dpkg -x "$package" "$root"; done
  "$native/pip" install -q --target "$work/site" --only-binary :all: --python-version 3.11 \
    --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 click numpy pytest hypothesis scikit-learn
fi

mkdir -p "$work/copy" "$work/bin"
tar -c --exclude='*.so' --exclude=__pycache__ knn_cli tests samples pyproject.toml README.md |
  tar -x -C "$work/copy"
cd "$work/copy"
_PYTHON_HOST_PLATFORM=linux-aarch64 SETUPTOOLS_EXT_SUFFIX=.so CC=aarch64-linux-gnu-gcc \
  LDSHARED="aarch64-linux-gnu-gcc -shared" CFLAGS="-fwrapv -DNDEBUG -I$root/usr/include/python3.11 -idirafter $root/usr/include" \
  "$native/python" -W ignore -c 'import setuptools; setuptools.setup()' -q build_ext --inplace

# The tests look for `knn` beside their Python.
python="env PYTHONHOME=$root/usr PYTHONPATH=$work/copy:$work/site qemu-aarch64 -L $root -0 $work/bin/python $root/usr/bin/python3.11"
printf '#!/bin/sh\nexec %s -m knn_cli "$@"\n' "$python" >"$work/bin/knn"
chmod +x "$work/bin/knn"
$python -c 'import platform; assert platform.machine() == "aarch64"'

same() {
  "$native/knn" "$@" >native.out
  "$work/bin/knn" "$@" | cmp - native.out
  echo "same: $*"
}
for input in samples/*.in; do "$work/bin/knn" <"$input" | cmp - "${input%.in}.out"; done
same makedata regress -n 3000 -d 2 -m 1000 --shape clusters --seed 1
cp native.out few.in
"$native/knn" makedata -n 12000 -d 128 -m 300 --seed 2 -o many.in
for metric in euclidean manhattan chebyshev cosine haversine "minkowski -p 5"; do
  same regress few.in --json --weights gaussian --metric $metric
done
same regress few.in --json --weights inverse --scale zscore --index ball --ties share
same classify many.in --json --index brute
same classify many.in --json --index lsh --seed 3
same evaluate samples/birds.csv --folds 5 --json
same closest --points samples/cities.csv --self -k 6 --metric haversine
KNN_EXAMPLES=15 $python -m pytest -q "$@"
