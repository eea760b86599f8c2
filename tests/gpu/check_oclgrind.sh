#!/usr/bin/env bash
# Runs pytest under Oclgrind, with each tensor in a buffer of its own, and fails on any finding.
# Usage: check_oclgrind.sh PYTHON ARGUMENTS...
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
python=$1
shift
# The `oclgrind` command preloads a library, which a program that loads OpenCL itself does not see.
prefix=$(dirname "$(command -v oclgrind)")/..
find "$prefix/lib" -name 'liboclgrind-rt-icd.so' -print -quit > "$work/oclgrind.icd"
# Its log is the standard error, since it empties a file for each context that is made.
OCL_ICD_VENDORS=$work OCLGRIND_DATA_RACES=1 OCLGRIND_UNIFORM_WRITES=1 OCLGRIND_CHECK_API=1 \
  OCLGRIND_GLOBAL_MEM_SIZE=$((1 << 30)) HEADRACE_TEST_GPU=opencl-any HEADRACE_GPU_POOL=0 \
  HEADRACE_CACHE_DIR=$work "$python" -m pytest --capture=sys "$@" 2> >(tee "$work/findings" >&2)
wait
[ ! -s "$work/findings" ]
