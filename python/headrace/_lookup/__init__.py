"""Lookup tables, which `lookup` and `contrib.lookup` present under their two sets of names."""

from headrace._lookup.initializers import tables_initializer

__all__ = ["initialize_all_tables", "tables_initializer"]

initialize_all_tables = tables_initializer
