"""Resizing, cropping, colours and boxes."""

import colorsys

import numpy as np
from sample import Sample, uniform

IMAGES = uniform(2, 3, 4, 3, dtype=np.float32)
WIDE = uniform(1, 2, 3, 9, dtype=np.float32)
GRADS = uniform(2, 6, 4, 3, dtype=np.float32)
SIZE = np.int32([6, 4])
# Matrices from three rows to six.
NEAREST = np.eye(3).repeat(2, 0)
LINEAR = np.array([[2, 0, 0], [1, 1, 0], [0, 2, 0], [0, 1, 1], [0, 0, 2], [0, 0, 2]]) / 2
CENTERED = np.array([[4, 0, 0], [3, 1, 0], [1, 3, 0], [0, 3, 1], [0, 1, 3], [0, 0, 4]]) / 4
CUBIC = np.array([[32, 0, 0], [16, 19, -3], [0, 32, 0], [-3, 19, 16], [0, 0, 32], [0, -3, 35]]) / 32


def on_rows(matrix, images):
    return np.einsum("ij,njwc->niwc", matrix, images)


def resize(method, matrix, images=IMAGES, **attrs):
    return Sample("Resize" + method, on_rows(matrix, images), images=images, size=SIZE, **attrs)


def resize_gradient(method, matrix):
    expected = on_rows(matrix.T, GRADS)
    return Sample(f"Resize{method}Grad", expected, grads=GRADS, original_image=IMAGES)


# Interpolation is exact on a plane, so its crops can be written down.
PLANE = np.float32(10 * np.arange(3)[:, None] + np.arange(5)).reshape(1, 3, 5, 1)
WINDOW = {"boxes": np.float32([[0.1, 0.2, 0.7, 0.9]]), "box_ind": np.int32([0])}
CORNERS = np.reshape([2.8, 5.6, 14.8, 17.6], (1, 2, 2, 1))
ONES = np.ones((1, 2, 2, 1), np.float32)
SPREAD = np.outer([0.8, 0.8, 0.4], [0.2, 0.8, 0, 0.4, 0.6]).reshape(PLANE.shape)


def per_pixel(function, images):
    return np.apply_along_axis(lambda pixel: function(*map(float, pixel)), -1, images)


def in_hsv(change):
    return per_pixel(lambda *rgb: colorsys.hsv_to_rgb(*change(*colorsys.rgb_to_hsv(*rgb))), IMAGES)


MEANS = IMAGES.mean((1, 2), keepdims=True)
CONTRASTED = (IMAGES - MEANS) * 2 + MEANS

# The second box overlaps the first by a half, and the third by nothing.
BOXES = {
    "boxes": np.float32([[0, 0, 1, 1], [1, 2, 0, 0], [5, 5, 6, 6]]),
    "scores": np.float32([0.9, 0.8, 0.3]),
    "max_output_size": 3,
}
LIMITS = {"iou_threshold": 0.6, "score_threshold": 0.4}
BLANK = np.zeros((1, 3, 4, 1), np.float32)
FRAME = np.reshape([[0, 1, 1, 1], [0, 1, 0, 1], [0, 1, 1, 1]], BLANK.shape)
FRAMING = np.float32([[[0, 0.4, 1, 1], [0, -9, 1, -8]]])

SAMPLES = [
    resize("NearestNeighbor", NEAREST),
    resize("NearestNeighbor", NEAREST, np.uint8(IMAGES * 255)),
    resize("Bilinear", LINEAR),
    resize("Bilinear", LINEAR, np.uint8(IMAGES * 255)),
    resize("Bilinear", CENTERED, half_pixel_centers=True),
    resize("Bicubic", CUBIC),
    resize("Area", NEAREST),
    Sample("ResizeBilinear", WIDE[:, :, ::2], images=WIDE, size=[2, 2], align_corners=True),
    Sample("ResizeArea", WIDE.mean((1, 2), keepdims=True), images=WIDE, size=[1, 1]),
    Sample("ResizeBilinear", GRADS[:0], images=IMAGES[:0], size=SIZE),
    resize_gradient("Bilinear", LINEAR),
    resize_gradient("Bicubic", CUBIC),
    Sample("ResizeNearestNeighborGrad", on_rows(NEAREST.T, GRADS), grads=GRADS, size=[3, 4]),
    Sample("CropAndResize", CORNERS, image=PLANE, crop_size=[2, 2], **WINDOW),
    Sample("CropAndResize", None, image=IMAGES, crop_size=[1, 2], **WINDOW),
    Sample(
        "CropAndResize",
        np.reshape([1, 4, 11, 14], ONES.shape),
        image=np.uint8(PLANE),
        crop_size=[2, 2],
        method="nearest",
        **WINDOW,
    ).varying(),
    Sample(
        "CropAndResizeGradImage", SPREAD, grads=ONES, image_size=PLANE.shape, T="float32", **WINDOW
    ),
    Sample("CropAndResizeGradBoxes", [[40, 8, 40, 8]], grads=ONES, image=PLANE, **WINDOW),
    Sample(
        "ExtractGlimpse",
        np.reshape([23, 24, 0, 0, 0, 0], (1, 2, 3, 1)),
        input=PLANE,
        size=[2, 3],
        offsets=np.float32([[1, 1]]),
        uniform_noise=False,
        noise="zero",
    ),
    Sample("RGBToHSV", lambda x: per_pixel(colorsys.rgb_to_hsv, x), images=uniform(9, 3)),
    Sample("RGBToHSV", [0, 0, 0.5], images=np.float16([0.5, 0.5, 0.5])),
    Sample("HSVToRGB", lambda x: per_pixel(colorsys.hsv_to_rgb, x), images=IMAGES),
    Sample("AdjustHue", in_hsv(lambda h, s, v: ((h - 0.3) % 1, s, v)), images=IMAGES, delta=-0.3),
    Sample(
        "AdjustSaturation", in_hsv(lambda h, s, v: (h, min(2 * s, 1), v)), images=IMAGES, scale=2.0
    ),
    Sample("AdjustContrastv2", CONTRASTED, images=IMAGES, contrast_factor=2.0),
    Sample("AdjustContrastv2", CONTRASTED, images=np.float16(IMAGES), contrast_factor=2.0).within(
        1e-2
    ),
    Sample(
        "AdjustContrast",
        CONTRASTED.clip(0, 1),
        images=IMAGES,
        contrast_factor=2.0,
        min_value=0.0,
        max_value=1.0,
    ),
    Sample("NonMaxSuppression", [0, 2], **BOXES),
    Sample("NonMaxSuppressionV2", [0, 1, 2], iou_threshold=0.6, **BOXES),
    Sample("NonMaxSuppressionV3", [0, 1], **BOXES, **LIMITS),
    Sample("NonMaxSuppressionV4", ([0, 1, 0], 2), pad_to_max_output_size=True, **BOXES, **LIMITS),
    Sample(
        "NonMaxSuppressionV5",
        ([0, 1], [0.9, 0.8 * np.exp(-0.25)], 2),
        soft_nms_sigma=0.5,
        **BOXES,
        **LIMITS,
    ),
    Sample(
        "NonMaxSuppressionWithOverlaps",
        [1],
        overlaps=np.float32([[1, 0.9], [0.1, 1]]),
        scores=np.float32([1, 2]),
        max_output_size=2,
        overlap_threshold=0.5,
        score_threshold=0.0,
    ),
    Sample(
        "CombinedNonMaxSuppression",
        ([[[0, 0, 1, 1], [1, 1, 0, 0], [0, 0, 0, 0]]], [[0.9, 0.7, 0]], [[0, 1, 0]], [2]),
        boxes=BOXES["boxes"].reshape(1, 3, 1, 4),
        scores=np.float32([[[0.9, 0.6], [0.8, 0.7], [0.1, 0.1]]]),
        max_output_size_per_class=2,
        max_total_size=3,
        iou_threshold=0.4,
        score_threshold=0.2,
    ),
    Sample("DrawBoundingBoxes", FRAME, images=np.float16(BLANK), boxes=FRAMING),
    Sample("DrawBoundingBoxesV2", 7 * FRAME, images=BLANK, boxes=FRAMING, colors=np.float32([[7]])),
]
