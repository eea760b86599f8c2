"""A dataflow engine that runs TensorFlow 1 programs: `import headrace as tf`."""

from typing import TYPE_CHECKING as _TYPE_CHECKING

from headrace import _lazy, _namespace
from headrace import dtypes as dtypes
from headrace import errors as errors
from headrace import nest as nest
from headrace import queue as queue
from headrace import random as random
from headrace import raw_ops as raw_ops
from headrace import version as version
from headrace._array import *
from headrace._client import *
from headrace._control_flow import *
from headrace._framework.api import *
from headrace._gradients import *
from headrace._variables import *
from headrace.dtypes import *
from headrace.errors import OpError as OpError
from headrace.math._top_level import *
from headrace.queue import *
from headrace.random import get_seed as get_seed
from headrace.random import set_random_seed as set_random_seed
from headrace.random import truncated_normal as truncated_normal
from headrace.version import *

if _TYPE_CHECKING:
    # At run time, every public submodule loads on first use.
    from headrace import app as app
    from headrace import bitwise as bitwise
    from headrace import compat as compat
    from headrace import config as config
    from headrace import contrib as contrib
    from headrace import debugging as debugging
    from headrace import distributions as distributions
    from headrace import flags as flags
    from headrace import gfile as gfile
    from headrace import image as image
    from headrace import initializers as initializers
    from headrace import io as io
    from headrace import layers as layers
    from headrace import linalg as linalg
    from headrace import logging as logging
    from headrace import lookup as lookup
    from headrace import losses as losses
    from headrace import manip as manip
    from headrace import math as math
    from headrace import metrics as metrics
    from headrace import nn as nn
    from headrace import quantization as quantization
    from headrace import resource_loader as resource_loader
    from headrace import sets as sets
    from headrace import signal as signal
    from headrace import sparse as sparse
    from headrace import spectral as spectral
    from headrace import strings as strings
    from headrace import summary as summary
    from headrace import test as test
    from headrace import train as train
    from headrace._array.blocks import *
    from headrace._control_flow.cases import *
    from headrace._control_flow.functional import *
    from headrace._files import *
    from headrace._gradients.custom import *
    from headrace._gradients.hessians import *
    from headrace._lookup import *
    from headrace._module import *
    from headrace._tensor_bytes import *
    from headrace.compat._imports import install_as_tensorflow as install_as_tensorflow
    from headrace.linalg._top_level import *
    from headrace.math._rare import *
    from headrace.quantization import *
    from headrace.sparse._top_level import *
    from headrace.strings._top_level import *

multinomial = random.multinomial
random_gamma = random.gamma
random_normal = random.normal
random_poisson = random.poisson
random_shuffle = random.shuffle
random_uniform = random.uniform

__version__ = version.VERSION
__git_version__ = version.GIT_VERSION
__compiler_version__ = version.COMPILER_VERSION

__getattr__ = _lazy.attributes(
    __name__,
    _namespace.SOURCES,
    submodules=_namespace.SUBMODULES,
    unsupported=_namespace.UNSUPPORTED,
)


def __dir__() -> list[str]:
    return sorted({*globals(), *_namespace.SUBMODULES}.union(*_namespace.SOURCES.values()))


if not _TYPE_CHECKING:
    __all__ = [name for name in __dir__() if not name.startswith("_")]
