# Each target sets up all that it needs, from Python 3.10 or later and a C++20 compiler.

PYTHON ?= python3
VENV ?= .venv
BUILD ?= build
WERROR ?= OFF
# With `make CONDA=`, or if none is found, Eigen comes from PyPI and GoogleTest from the system.
CONDA ?= $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
JOBS ?= $(shell nproc)
# Some of benchmarks/workloads.py, for `make bench`. By default, all.
WORKLOADS ?=

bin := $(abspath $(VENV))/bin
python := $(bin)/python
pip_install := $(python) -m pip install --quiet
deps := $(abspath $(BUILD))/deps
protos := python/headrace/_protos
cxx_files = $(shell find csrc include tests benchmarks examples -name '*.cc' -o -name '*.[ch]')
ccache = $(firstword $(wildcard $(deps)/bin/ccache) $(shell command -v ccache))

export PATH := $(bin):$(PATH)
# Otherwise ccache passes over every file that uses the precompiled header.
export CCACHE_SLOPPINESS ?= pch_defines,time_macros
export CCACHE_PCH_EXTSUM ?= 1
# Builds in different folders then share what they compile alike.
export CCACHE_BASEDIR ?= $(CURDIR)
# The same for a build by pip, which copies the source to a temporary folder.
pip_ccache = CCACHE_BASEDIR=$${TMPDIR:-/tmp} SKBUILD_BUILD_DIR=build/release \
  CMAKE_ARGS="-DCMAKE_CXX_COMPILER_LAUNCHER=$(ccache) -DHEADRACE_WERROR=$(WERROR) $(1)"

cmake = $(bin)/cmake -S . -G Ninja --log-level=NOTICE --no-warn-unused-cli \
  -DPython_EXECUTABLE=$(python) -DCMAKE_PREFIX_PATH=$(if $(CONDA),$(deps)) \
  -DCMAKE_CXX_COMPILER_LAUNCHER=$(ccache) -DHEADRACE_TESTS=ON
cmake_all = $(cmake) -DHEADRACE_PYTHON=ON -DHEADRACE_BENCHMARKS=ON \
  -Dpybind11_DIR="$$($(python) -m pybind11 --cmakedir)"
# $(call compile,FOLDER,TARGET) and $(call ctest,FOLDER)
compile = $(bin)/cmake --build $(BUILD)/$(1) --parallel $(JOBS) --target $(2)
ctest = $(bin)/ctest --test-dir $(BUILD)/$(1) --output-on-failure

.NOTPARALLEL:
.PHONY: help demo demo-cluster test lint format bench wheel check-full check-wheel check-git check-c \
  check-gpu check-asan check-tsan gpu-setup gpu-check fuzz configure package build protos docs drop-passing clean

help:
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 14

demo: package ## Train a classifier of handwritten digits; ARGS="--data DIR" for all of MNIST
	$(python) examples/mnist.py $(ARGS)

demo-cluster: package ## Train it on a parameter server and two workers, which Ray starts
	$(python) examples/mnist_cluster.py $(ARGS)

test: build ## Run the C++ and Python tests; ARGS go to pytest
	$(call ctest,release)
	$(python) -m pytest $(ARGS)

lint: $(VENV)/.lint $(if $(CONDA),$(deps)/.ready) ## Run ruff, mypy, clang-format and clang-tidy
	$(bin)/ruff format --check
	$(bin)/ruff check
	$(bin)/mypy
	@$(bin)/clang-format --dry-run --Werror $(cxx_files)
	$(cmake_all) -B $(BUILD)/lint -DHEADRACE_FILE_BY_FILE=ON
	$(python) $(bin)/run-clang-tidy.py -quiet -j $(JOBS) -p $(BUILD)/lint '\.cc$$'

format: $(VENV)/.lint ## Reformat every source file
	$(bin)/ruff format
	@$(bin)/clang-format -i $(cxx_files)

libtensorflow = $(wildcard $(dir $(PEERS_PYTHON))../lib/*/site-packages/tensorflow/libtensorflow_cc.so.2)
bench: build ## Time the engine, and the peers if benchmarks/setup-peers has named them
	if [ -x $(BUILD)/release/out/microbenchmarks ]; then $(BUILD)/release/out/microbenchmarks; fi
	status=0; $(python) benchmarks/startup.py || status=1; \
	  $(BUILD)/release/out/run_cost python/headrace/lib/libheadrace.so $(libtensorflow) || status=1; \
	  for each in conditions input_pipelines checkpoints endurance cluster; do \
	    $(python) benchmarks/$$each.py || status=1; done; \
	  $(python) benchmarks/run.py $(WORKLOADS) $(ARGS) && exit $$status

wheel: $(VENV)/.ready ## Build a manylinux wheel from the sdist, into dist/
	$(pip_install) --group wheel
	rm -rf $(BUILD)/wheel dist/headrace-*.whl
	$(call pip_ccache,$(WHEEL_OPTIONS)) $(python) -m build --outdir $(BUILD)/wheel
	$(bin)/auditwheel repair --wheel-dir dist $(BUILD)/wheel/*.whl

check-full: check-wheel check-git check-c check-gpu check-asan check-tsan ## Run the checks that need other builds

check-wheel: WHEEL_OPTIONS = -DHEADRACE_FALLBACK_EIGEN=ON
check-wheel: wheel
check-wheel check-git: check-%: $(VENV)/.ready
	$(call pip_ccache) PYTHON=$(python) bash tests/check_install.sh $*

# The library without Python, for this processor and for Arm, from four languages.
# $(call install_c,FOLDER,OPTIONS)
install_c = $(cmake) -B $(BUILD)/$(1) -DHEADRACE_TESTS=OFF -DHEADRACE_WERROR=$(WERROR) $(2) && \
  $(call compile,$(1),all) && rm -rf $(BUILD)/$(1)/prefix && \
  $(bin)/cmake --install $(BUILD)/$(1) --prefix $(BUILD)/$(1)/prefix > /dev/null
check-c: package
	bash tests/need_tools.sh aarch64-linux-gnu-g++ qemu-aarch64 go rustc pkg-config
	$(call install_c,c)
	$(call install_c,aarch64,--toolchain $(CURDIR)/cmake/aarch64.cmake)
	HEADRACE_PREFIX=$(abspath $(BUILD))/c/prefix \
	  HEADRACE_AARCH64_PREFIX=$(abspath $(BUILD))/aarch64/prefix \
	  $(python) -m pytest tests/python/c_library

# All that can be checked of the GPU without one: see docs/gpu.md.
cuda := $(abspath $(BUILD))/cuda/nvidia
gpu_areas := first_programs math array nn gradients control_flow training
check-gpu: package $(VENV)/.lint $(BUILD)/cuda/.ready
	bash tests/need_tools.sh pocl clblast oclgrind opencl-headers
	$(bin)/clang-tidy --quiet tests/gpu/check_declarations.cc -- -std=c++20 -Icsrc \
	  $(addprefix -isystem ,$(wildcard $(cuda)/*/include))
	$(call compile,release,cuda_emulator)
	cache=$$(mktemp -d) && trap 'rm -rf $$cache' EXIT && HEADRACE_CACHE_DIR=$$cache \
	  HEADRACE_TEST_GPU=cuda REAL_NVRTC=$(cuda)/cuda_nvrtc/lib/libnvrtc.so.12 \
	  LD_LIBRARY_PATH=$(abspath $(BUILD))/release/cuda_emulator $(python) -m pytest tests/gpu
	bash tests/gpu/check_oclgrind.sh $(python) tests/gpu/kernels -m 'not slow_to_build'
	HEADRACE_GPU=opencl-any $(python) tests/conformance/run.py $(gpu_areas)
	HEADRACE_GPU=opencl-any $(python) -m pytest tests/python/ops tests/python/test_loop_gradients.py

$(BUILD)/cuda/.ready: $(VENV)/.ready
	$(pip_install) --upgrade --target $(@D) --group cuda-check
	touch $@

GPU_PEERS ?= $(abspath $(BUILD))/gpu-peers/bin/python
gpu-setup: package $(BUILD)/cuda/.ready ## Download what gpu-check needs, PyTorch and JAX included
	$(PYTHON) -m venv --clear $(BUILD)/gpu-peers
	$(python) -m pip --python $(BUILD)/gpu-peers/bin/python install --quiet --group gpu-peers

# It needs no network. The peers must not see our copies of NVIDIA's libraries.
gpu-check: package ## Run the GPU's tests on CUDA, and time the workloads beside PyTorch and JAX
	status=0; export HEADRACE_GPU=cuda HEADRACE_TEST_GPU=cuda; \
	  libraries=$(cuda)/cuda_nvrtc/lib:$(cuda)/cublas/lib$${LD_LIBRARY_PATH:+:$$LD_LIBRARY_PATH}; \
	  LD_LIBRARY_PATH=$$libraries $(python) -m pytest tests/gpu || status=1; \
	  $(python) benchmarks/gpu.py --peers $(GPU_PEERS) --libraries $$libraries $(WORKLOADS) $(ARGS) \
	  && exit $$status

# The sanitizers of older compilers cannot start under a recent kernel's address randomization.
sanitized := HEADRACE_ISA=baseline setarch --addr-no-randomize

# Also puts every op, bad inputs and all, through a sanitized copy of the package. With -S, Python
# does not load the editable install, which would take precedence. libstdc++ is loaded first,
# because its operator new throws where the sanitizer's aborts.
failing_malloc := allocator_may_return_null=1:max_allocation_size_mb=512
CALLS_OF_EACH_OP ?= 500
engine_heavy := random_* datasets import_graph queue_kinds readers recorded_graphs records saver summaries
check-asan: $(VENV)/.ready $(if $(CONDA),$(deps)/.ready)
	$(cmake_all) -B $(BUILD)/asan -DHEADRACE_SANITIZE=address,undefined -DHEADRACE_BENCHMARKS=OFF
	$(call compile,asan,all)
	$(sanitized) $(call ctest,asan)
	$(sanitized) $(BUILD)/asan/out/op_calls $(CALLS_OF_EACH_OP)
	rm -rf $(BUILD)/asan/python && cp -r python $(BUILD)/asan/python
	$(bin)/cmake --install $(BUILD)/asan --prefix $(BUILD)/asan/python > /dev/null
	PYTHONPATH=$(BUILD)/asan/python:$$(echo $(VENV)/lib/python*/site-packages) \
	  LD_PRELOAD="$$($(CXX) -print-file-name=libstdc++.so) $$($(CXX) -print-file-name=libasan.so)" \
	  ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0:$(failing_malloc) \
	  $(sanitized) $(python) -S -m pytest --capture=sys tests/python/ops tests/python/kernels \
	  $(patsubst %,tests/python/test_%.py,$(engine_heavy)) \
	  tests/python/cluster/test_cluster_programs.py tests/python/cluster/test_cluster_sessions.py \
	  tests/gpu/kernels tests/gpu/test_placement.py tests/gpu/test_variables.py -m 'not slow_to_build'

check-tsan: $(VENV)/.ready $(if $(CONDA),$(deps)/.ready)
	$(cmake) -B $(BUILD)/tsan -DHEADRACE_SANITIZE=thread
	$(call compile,tsan,all)
	$(sanitized) $(call ctest,tsan)

# libFuzzer needs Clang, which comes from conda-forge if it can, and otherwise from the path.
clang := $(abspath $(BUILD))/clang
clang_bin := $(if $(CONDA),$(clang)/bin/)
fuzz: package $(if $(CONDA),$(clang)/.ready) ## Fuzz each file reader; ARGS="csv --seconds 60"
	$(cmake) -B $(BUILD)/fuzz -DHEADRACE_SANITIZE=address,undefined,fuzzer-no-link \
	  -DCMAKE_C_COMPILER=$(clang_bin)clang -DCMAKE_CXX_COMPILER=$(clang_bin)clang++ \
	  -DCMAKE_PREFIX_PATH=$(clang) -DCMAKE_BUILD_RPATH=$(clang)/lib
	$(call compile,fuzz,fuzzers)
	$(sanitized) $(python) tests/fuzz/run.py $(BUILD)/fuzz $(ARGS)

package: configure ## Build the package in place, for .venv/bin/python to import
	$(call compile,release,_core)
	$(bin)/cmake --install $(BUILD)/release --prefix python > /dev/null

build: package ## Build the C++ tests and benchmarks too
	$(call compile,release,all)

protos: $(VENV)/.ready ## Compile the .proto files after a change to them
	$(python) -m grpc_tools.protoc -I$(protos) -o$(protos)/descriptors.pb --include_imports \
	  $(sort $(wildcard $(protos)/*.proto))

docs: package ## Write docs/ops.md from the registry
	$(python) docs/op_table.py > docs/ops.md

drop-passing: package ## Take the cases that now pass off the list of expected failures
	$(python) tests/conformance/run.py --quiet --drop-passing

clean: ## Remove everything that make has made
	rm -rf $(BUILD) $(VENV) dist python/headrace/lib python/headrace/include python/headrace/_core.*.so

configure: $(VENV)/.ready $(if $(CONDA),$(deps)/.ready)
	$(cmake_all) -B $(BUILD)/release -DHEADRACE_WERROR=$(WERROR)

# pip only points the environment at python/. The compiled parts come from the one build above.
$(VENV)/.ready: pyproject.toml
	test -x $(python) || $(PYTHON) -m venv $(VENV)
	$(pip_install) 'pip>=25.1'
	$(pip_install) --group build --group test --editable '.[examples]' \
	  -C wheel.cmake=false -C editable.mode=inplace
	touch $@

$(VENV)/.lint: $(VENV)/.ready
	$(pip_install) --group lint
	touch $@

$(deps)/.ready: environment.yml
$(clang)/.ready: tests/fuzz/environment.yml
$(deps)/.ready $(clang)/.ready:
	rm -rf $(@D)
	$(CONDA) env create --quiet --yes --prefix $(@D) --file $<
	touch $@
