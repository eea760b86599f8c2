#!/usr/bin/env bash
# Installs headrace as a user would, into a new environment, and tests it outside the checkout.
#   wheel: the one that `make wheel` left in dist/
#   git:   pip install git+file://..., which takes the last commit
set -euo pipefail
how=${1:?usage: check_install.sh wheel|git}
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"${PYTHON:-python3}" -m venv venv
python=$work/venv/bin/python
"$python" -m pip install --quiet pytest
tests=("$root"/tests/python/test_{exports,package}.py)
case $how in
  wheel)
    "$python" -m pip install --quiet "$root"/dist/headrace-*manylinux*.whl
    du -h "$root"/dist/headrace-*.whl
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
read -ra flags <<< "$(venv/bin/headrace config --cflags --libs)"
cc "$root/examples/fit_line.c" "${flags[@]}" -lm -o fit_line
./fit_line
"$python" -m pytest -p no:cacheprovider "${tests[@]}"
