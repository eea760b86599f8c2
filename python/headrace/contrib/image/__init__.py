"""Rotating, shifting and warping images."""

from headrace import _lazy
from headrace.contrib.image._matrices import (
    angles_to_projective_transforms,
    compose_transforms,
    flat_transforms_to_matrices,
    matrices_to_flat_transforms,
    translations_to_projective_transforms,
)
from headrace.contrib.image._warps import dense_image_warp, rotate, transform, translate

__all__ = [
    "angles_to_projective_transforms",
    "compose_transforms",
    "dense_image_warp",
    "flat_transforms_to_matrices",
    "matrices_to_flat_transforms",
    "rotate",
    "transform",
    "translate",
    "translations_to_projective_transforms",
]
__dir__ = _lazy.directory(__all__)
__getattr__ = _lazy.attributes(__name__, others="this part of contrib.image")
