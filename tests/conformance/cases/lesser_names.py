"""Constants, aliases and small wrappers that no other area reaches."""

from operator import attrgetter

from kit import add, case, data, op, run

CONSTANTS = {
    "": "GRAPH_DEF_VERSION_MIN_CONSUMER GRAPH_DEF_VERSION_MIN_PRODUCER GraphKeys.ASSET_FILEPATHS "
    "estimator.ModeKeys.TRAIN contrib.learn.ModeKeys.TRAIN train.Optimizer.GATE_NONE",
    "errors.": "ABORTED ALREADY_EXISTS CANCELLED DATA_LOSS DEADLINE_EXCEEDED FAILED_PRECONDITION "
    "INTERNAL NOT_FOUND OUT_OF_RANGE PERMISSION_DENIED RESOURCE_EXHAUSTED UNAUTHENTICATED "
    "UNAVAILABLE UNIMPLEMENTED UNKNOWN",
    "saved_model.": "ASSETS_DIRECTORY ASSETS_KEY CLASSIFY_OUTPUT_SCORES LEGACY_INIT_OP_KEY "
    "MAIN_OP_KEY PREDICT_INPUTS PREDICT_OUTPUTS REGRESS_INPUTS REGRESS_OUTPUTS "
    "SAVED_MODEL_FILENAME_PB SAVED_MODEL_FILENAME_PBTXT SAVED_MODEL_SCHEMA_VERSION TPU TRAINING "
    "VARIABLES_DIRECTORY VARIABLES_FILENAME",
    "saved_model.signature_constants.": "CLASSIFY_INPUTS CLASSIFY_METHOD_NAME "
    "CLASSIFY_OUTPUT_CLASSES DEFAULT_SERVING_SIGNATURE_DEF_KEY PREDICT_METHOD_NAME",
}


@case
def constants(tf):
    names = [prefix + name for prefix, names in CONSTANTS.items() for name in names.split()]
    return {name: attrgetter(name)(tf) for name in names}


def call(path, x, *arguments, grad=True):
    op(path, lambda tf, x: attrgetter(path)(tf)(x, *arguments), x, grad=grad)


ROWS, SEQUENCES = data([4, 3]), data([2, 6, 3])
IMAGES, VOLUMES = data([2, 6, 6, 3], low=0.1, high=1), data([2, 4, 4, 4, 2])
call("arg_max", ROWS, 1, grad=False)
call("arg_min", ROWS, 1, grad=False)
call("floor_div", ROWS, 0.7, grad=False)
call("reverse_v2", ROWS, [1])
call("math.divide_no_nan", ROWS, [0.0, 2.0, 3.0])
call("segment_min", ROWS, [0, 0, 1, 1], grad=False)
call("segment_prod", ROWS, [0, 0, 1, 1], grad=False)
call("unsorted_segment_min", ROWS, [1, 0, 1, 0], 2, grad=False)
call("unsorted_segment_prod", ROWS, [1, 0, 1, 0], 2, grad=False)
call("tensor_scatter_add", ROWS, [[1, 2]], [5.0], grad=False)
call("tensor_scatter_sub", ROWS, [[1, 2]], [5.0], grad=False)
call("tensor_scatter_update", ROWS, [[1, 2]], [5.0], grad=False)
call("image.adjust_brightness", IMAGES, 0.2)
call("image.adjust_gamma", IMAGES, 2.0)
call("image.resize_area", IMAGES, [4, 3], grad=False)
call("image.rgb_to_yiq", IMAGES, grad=False)
call("image.yiq_to_rgb", IMAGES, grad=False)
call("layers.average_pooling1d", SEQUENCES, 2, 2)
call("layers.average_pooling2d", IMAGES, 3, 2, "same")
call("layers.average_pooling3d", VOLUMES, 2, 2)
call("layers.max_pooling1d", SEQUENCES, 2, 2)
call("layers.max_pooling3d", VOLUMES, 2, 2)


def layer(name, x, *arguments):
    def observe(tf):
        tf.set_random_seed(1)
        y = getattr(tf.layers, name)(*arguments)(tf.constant(x))
        return run(tf, y), [v.name for v in tf.global_variables()]

    add(name, observe)


layer("AveragePooling1D", SEQUENCES, 2, 2)
layer("AveragePooling2D", IMAGES, 2, 2)
layer("AveragePooling3D", VOLUMES, 2, 2)
layer("MaxPooling1D", SEQUENCES, 2, 2)
layer("MaxPooling3D", VOLUMES, 2, 2)
layer("Conv2DTranspose", IMAGES, 2, 3)
layer("Conv3DTranspose", VOLUMES, 2, 2)
layer("SeparableConv1D", SEQUENCES, 2, 3)
layer("SeparableConv2D", IMAGES, 2, 3)


@case
def comparisons_that_assert(tf):
    x = tf.placeholder(tf.float32)
    checks = [tf.assert_less_equal(x, 0.0), tf.assert_greater(x, 0.0), tf.assert_none_equal(x, 0.0)]
    checks += [tf.assert_negative(x), tf.assert_non_positive(x)]

    def holds(check, value):
        try:
            run(tf, check, {x: value})
        except tf.errors.InvalidArgumentError:
            return False
        return True

    return [[holds(check, value) for value in (-1, 0, 1)] for check in checks]
