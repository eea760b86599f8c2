"""The losses that a graph has gathered."""

from headrace import math
from headrace._framework import GraphKeys, Tensor, add_to_collection, constant, get_collection


def add_loss(loss: Tensor, loss_collection: str | None = GraphKeys.LOSSES) -> None:
    """Adds a loss to a collection, unless that is None."""
    if loss_collection:
        add_to_collection(loss_collection, loss)


def get_losses(scope: str | None = None, loss_collection: str = GraphKeys.LOSSES) -> list[Tensor]:
    """The losses in a collection whose names start with `scope`."""
    return get_collection(loss_collection, scope)


def get_regularization_losses(scope: str | None = None) -> list[Tensor]:
    """What regularizers have added, under `scope`."""
    return get_collection(GraphKeys.REGULARIZATION_LOSSES, scope)


def get_regularization_loss(
    scope: str | None = None, name: str = "total_regularization_loss"
) -> Tensor:
    """The sum of `get_regularization_losses`, which is zero if there are none."""
    penalties = get_regularization_losses(scope)
    return math.add_n(penalties, name=name) if penalties else constant(0.0)


def get_total_loss(
    add_regularization_losses: bool = True, name: str = "total_loss", scope: str | None = None
) -> Tensor:
    """The sum of the losses, of which there must be one."""
    penalties = get_regularization_losses(scope) if add_regularization_losses else []
    return math.add_n(get_losses(scope) + penalties, name=name)
