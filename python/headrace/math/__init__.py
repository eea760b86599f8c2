"""Elementwise arithmetic, comparisons, reductions and scans.

What a submodule lists in `__all__` is also in the top-level namespace: see `_top_level`.
"""

from typing import TYPE_CHECKING as _TYPE_CHECKING

from headrace import _lazy, _namespace
from headrace._array import invert_permutation as invert_permutation
from headrace._array import unsorted_segment_sum as unsorted_segment_sum
from headrace._array.searching import top_k as top_k
from headrace._array.sorting import in_top_k as in_top_k
from headrace.math._arithmetic import *
from headrace.math._arithmetic import div_no_nan as _div_no_nan
from headrace.math._complex import *
from headrace.math._elementary import *
from headrace.math._elementary import softplus as softplus
from headrace.math._elementary import softsign as softsign
from headrace.math._fractions import zero_fraction as zero_fraction
from headrace.math._logic import *
from headrace.math._norms import l2_normalize as l2_normalize
from headrace.math._reductions import *
from headrace.math._reductions import cumulative_logsumexp as cumulative_logsumexp
from headrace.math._reductions import reduce_euclidean_norm as reduce_euclidean_norm
from headrace.math._reductions import reduce_std as reduce_std
from headrace.math._reductions import reduce_variance as reduce_variance
from headrace.math._softmax import log_softmax as log_softmax
from headrace.math._softmax import softmax as softmax

if _TYPE_CHECKING:
    from headrace.math._rare import *

divide_no_nan = _div_no_nan

_RARE = [
    *_namespace.RARE_MATH,
    "bessel_i0",
    "bessel_i0e",
    "bessel_i1",
    "bessel_i1e",
    "multiply_no_nan",
    "nextafter",
    "polyval",
    "reciprocal_no_nan",
    "xdivy",
    "xlogy",
]

__getattr__ = _lazy.attributes(__name__, {"headrace.math._rare": _RARE})
__dir__ = _lazy.directory(globals(), _RARE)
