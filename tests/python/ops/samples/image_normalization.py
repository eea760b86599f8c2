import numpy as np
import window_references as ref
from sample import Sample, signed, uniform

X, DY = signed(2, 3, 2, 5), signed(2, 3, 2, 5, seed=1)
SCALE, OFFSET, MEAN, VARIANCE = signed(5), signed(5, seed=1), signed(5, seed=2), uniform(5)
EPSILON = 0.125
AXES = (0, 1, 2)
INVERSE = (VARIANCE + EPSILON) ** -0.5
NORMAL = (X - MEAN) * INVERSE
INFERENCE_GRADIENTS = (DY * SCALE * INVERSE, (DY * NORMAL).sum(AXES), DY.sum(AXES))


def fused(version, data_format):
    def laid_out(images):
        return images.transpose(0, 3, 1, 2).copy() if data_format == "NCHW" else images

    op, grad_op = f"FusedBatchNorm{version}", f"FusedBatchNormGrad{version}"
    spare = [None] * (3 if version == "V3" else 2)
    both = {"x": laid_out(X), "scale": SCALE, "epsilon": EPSILON, "data_format": data_format}
    y = laid_out(ref.batch_norm(X, SCALE, OFFSET, EPSILON))
    trained = [y, X.mean(AXES), X.var(AXES, ddof=1), *spare]
    inferred = [laid_out(NORMAL * SCALE + OFFSET), MEAN, VARIANCE, *spare]
    for sample in (
        Sample(op, trained, offset=OFFSET, mean=np.zeros(0), variance=np.zeros(0), **both),
        Sample(
            op, inferred, offset=OFFSET, mean=MEAN, variance=VARIANCE, is_training=False, **both
        ),
    ):
        yield sample.varying("x", "scale", "offset", outputs=1)

    both |= {"y_backprop": laid_out(DY), "is_training": False}
    both |= {"reserve_space_1": MEAN, "reserve_space_2": VARIANCE}
    both |= {"reserve_space_3": np.zeros(())} if version == "V3" else {}
    expected = [laid_out(INFERENCE_GRADIENTS[0]), *INFERENCE_GRADIENTS[1:], None, None]
    yield Sample(grad_op, expected, **both).varying("y_backprop", "x", "scale", outputs=3)


def global_norms():
    given = {"t": X, "m": MEAN, "v": VARIANCE, "gamma": SCALE, "variance_epsilon": EPSILON}
    for scales in (False, True):
        scale = SCALE if scales else 1
        given["scale_after_normalization"] = scales
        yield Sample(
            "BatchNormWithGlobalNormalization", NORMAL * scale + OFFSET, beta=OFFSET, **given
        )
        _, moment, total = INFERENCE_GRADIENTS
        factor = scale * INVERSE
        expected = [
            DY * factor,
            -total * factor,
            -moment * factor * INVERSE / 2,
            total,
            moment * scales,
        ]
        yield Sample("BatchNormWithGlobalNormalizationGrad", expected, backprop=DY, **given)


LRN = {"depth_radius": 1, "bias": 2.0, "alpha": 0.5, "beta": 0.625}

SAMPLES = [
    *fused("", "NHWC"),
    *fused("V2", "NCHW"),
    *fused("V3", "NHWC"),
    *global_norms(),
    Sample("LRN", ref.lrn(X, **LRN), input=X, **LRN),
    Sample(
        "LRNGrad",
        ref.lrn_grad(DY, X, **LRN),
        input_grads=DY,
        input_image=X,
        output_image=ref.lrn(X, **LRN),
        **LRN,
    ),
]
