"""The parts of `tf.contrib` that programs use. Each loads on first use."""

import sys
from typing import TYPE_CHECKING

from headrace import _lazy
from headrace.compat._old_modules import WithInnerModules

if TYPE_CHECKING:
    from headrace.contrib import distributions as distributions
    from headrace.contrib import factorization as factorization
    from headrace.contrib import learn as learn
    from headrace.contrib import lookup as lookup
    from headrace.contrib import losses as losses
    from headrace.contrib import metrics as metrics
    from headrace.contrib import opt as opt
    from headrace.contrib import training as training
    from headrace.contrib import util as util

_PARTS = _lazy.public_modules(__file__)

__dir__ = _lazy.directory(_PARTS)
__getattr__ = _lazy.attributes(__name__, submodules=_PARTS, others="this part of contrib")
sys.modules[__name__].__class__ = WithInnerModules
