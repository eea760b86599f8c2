"""The transport of a cluster, on gRPC. The engine has the master and the worker."""

import os

# Otherwise gRPC prints a line for each connection that ends.
os.environ.setdefault("GRPC_VERBOSITY", "ERROR")

try:
    import grpc  # noqa: F401
except ImportError as error:
    raise ImportError(
        "A cluster needs grpcio, which comes with headrace's extra `distributed`: "
        "pip install '.[distributed]' in its folder"
    ) from error
