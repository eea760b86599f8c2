"""Graphs as files: GraphDefs and MetaGraphs, in and out."""

from headrace._graphs.importer import import_graph_def

__all__ = ["import_graph_def"]
