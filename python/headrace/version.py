"""The versions of the API and of the graph format. Programs branch on these."""

__all__ = [
    "COMPILER_VERSION",
    "CXX11_ABI_FLAG",
    "GIT_VERSION",
    "GRAPH_DEF_VERSION",
    "GRAPH_DEF_VERSION_MIN_CONSUMER",
    "GRAPH_DEF_VERSION_MIN_PRODUCER",
    "MONOLITHIC_BUILD",
    "VERSION",
]

VERSION = "1.15.5"
# The package does not record how it was built.
COMPILER_VERSION = GIT_VERSION = "unknown"
CXX11_ABI_FLAG = MONOLITHIC_BUILD = 0

GRAPH_DEF_VERSION = 134
GRAPH_DEF_VERSION_MIN_CONSUMER = 0
GRAPH_DEF_VERSION_MIN_PRODUCER = 0
