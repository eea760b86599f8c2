# What `make fuzz` builds with.
name: headrace-fuzz
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clangxx
  - compiler-rt
  - eigen=5
