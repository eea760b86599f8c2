#!/usr/bin/env bash
# Makes sure of the programs and files that it is given. As root on Debian, it installs the missing.
set -euo pipefail
declare -A packages=([aarch64-linux-gnu-g++]=g++-aarch64-linux-gnu [qemu-aarch64]=qemu-user
  [go]=golang-go [rustc]=rustc [pkg-config]=pkg-config [dot]=graphviz [ip]=iproute2
  [oclgrind]=oclgrind [pocl]=pocl-opencl-icd [clblast]=libclblast-dev [opencl-headers]=opencl-c-headers)
declare -A files=([pocl]=/etc/OpenCL/vendors/pocl.icd [clblast]=/usr/include/clblast_c.h
  [opencl-headers]=/usr/include/CL/cl.h)
missing=()
for tool in "$@"; do
  [ -e "${files[$tool]:-}" ] || command -v "$tool" > /dev/null || missing+=("${packages[$tool]}")
done
((${#missing[@]} > 0)) || exit 0
if ((EUID != 0)) || ! command -v apt-get > /dev/null; then
  echo "Install these Debian packages, or their like: ${missing[*]}" >&2
  exit 1
fi
apt-get update -qq
apt-get install -y -qq --no-install-recommends "${missing[@]}"
