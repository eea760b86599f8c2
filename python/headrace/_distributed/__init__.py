"""The transport of a cluster, on gRPC. The engine has the master and the worker."""

try:
    import grpc  # noqa: F401
except ImportError as error:
    raise ImportError(
        "A cluster needs grpcio, which comes with headrace's extra `distributed`: "
        "pip install '.[distributed]' in its folder"
    ) from error
