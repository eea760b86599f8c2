# The C++ side of a development build. `make` creates this when it finds micromamba, mamba or conda.
name: headrace
channels:
  - conda-forge
  - nodefaults
dependencies:
  - eigen=5
  - gtest
  - benchmark
  - ccache
