"""Graphs as files: GraphDefs and MetaGraphs, in and out."""

from headrace import _lazy

# Those who need only `functions` or the importer do not pay for protobuf.
_SOURCES = {
    "headrace._graphs.files": ["read_meta_graph_file", "write_graph"],
    "headrace._graphs.importer": ["import_graph_def"],
    "headrace._graphs.meta_graph": [
        "export_meta_graph",
        "import_scoped_meta_graph",
        "import_scoped_meta_graph_with_return_elements",
    ],
}

__getattr__ = _lazy.attributes(__name__, _SOURCES)
