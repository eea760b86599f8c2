#!/usr/bin/env bash
# Installs headrace as a user would, into a new environment, and tests it outside the checkout.
#   wheel: a wheel built from the sdist against the fallback Eigen
#   git:   pip install git+file://..., which takes the last commit
set -euo pipefail
how=${1:?usage: check_install.sh wheel|git}
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"${PYTHON:-python3}" -m venv venv
python=$work/venv/bin/python
"$python" -m pip install --quiet build pytest
tests=("$root"/tests/python/test_{exports,package}.py)
case $how in
  wheel)
    "$python" -m build --outdir dist -C cmake.define.HEADRACE_FALLBACK_EIGEN=ON "$root"
    "$python" -m pip install --quiet dist/*.whl
    du -h dist/*
    tests+=("$root"/tests/python/test_{instruction_sets,protos}.py)
    ;;
  git) "$python" -m pip install "git+file://$root" ;;
  *) echo "check_install.sh: '$how' is neither wheel nor git" >&2 && exit 2 ;;
esac

unset PYTHONPATH
"$python" -c 'import sys, headrace; assert headrace.__file__.startswith(sys.prefix)'
"$python" "$root/examples/fit_plane.py"
venv/bin/headrace run "$root/examples/cnn.py"
venv/bin/headrace inspect "$root/tests/fixtures/checkpoints/v2"
"$python" -m pytest -p no:cacheprovider "${tests[@]}"
