#!/usr/bin/env bash
# Runs pytest under Oclgrind, with each tensor in a buffer of its own, and fails on any finding.
# Usage: check_oclgrind.sh PYTHON ARGUMENTS...
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
python=$1
shift
# Its log is the standard error, since it empties a file for each context that is made.
HEADRACE_TEST_GPU=opencl-any HEADRACE_GPU_POOL=0 HEADRACE_CACHE_DIR=$work \
  oclgrind --data-races --uniform-writes --check-api --global-mem-size $((1 << 30)) \
  "$python" -m pytest --capture=sys "$@" 2> >(tee "$work/findings" >&2)
wait
[ ! -s "$work/findings" ]
