"""Loaders of small data sets."""

from headrace import _lazy
from headrace.contrib.learn.python.learn.datasets import base, mnist

__all__ = ["base", "load_dataset", "mnist"]
__dir__ = _lazy.directory(__all__)
__getattr__ = _lazy.attributes(
    __name__, unsupported={"bundled data sets": ["load_boston", "load_iris", "make_dataset"]}
)


def load_dataset(
    name: str, size: str = "small", test_with_fake_data: bool = False
) -> base.Datasets:
    """The data set of that name, which must be "mnist". That has only one size."""
    if name != "mnist":
        raise ValueError(
            f"Name of dataset is not found: {name!r}. headrace loads only 'mnist' by name; "
            "base.load_csv_with_header reads a table such as iris from a file"
        )
    if test_with_fake_data:
        return mnist.read_data_sets("", fake_data=True)
    return mnist.load_mnist()
