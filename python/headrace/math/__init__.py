"""Elementwise arithmetic, comparisons, reductions and scans.

What a submodule lists in `__all__` is also in the top-level namespace: see `_top_level`.
"""

from headrace._array import invert_permutation as invert_permutation
from headrace._array import unsorted_segment_sum as unsorted_segment_sum
from headrace._array.searching import top_k as top_k
from headrace.math._arithmetic import *
from headrace.math._arithmetic import div_no_nan as _div_no_nan
from headrace.math._complex import *
from headrace.math._elementary import *
from headrace.math._elementary import softplus as softplus
from headrace.math._elementary import softsign as softsign
from headrace.math._logic import *
from headrace.math._norms import l2_normalize as l2_normalize
from headrace.math._reductions import *
from headrace.math._reductions import reduce_std as reduce_std
from headrace.math._reductions import reduce_variance as reduce_variance
from headrace.math._softmax import log_softmax as log_softmax
from headrace.math._softmax import softmax as softmax

divide_no_nan = _div_no_nan
