"""The mathematical part of the top-level namespace."""

from headrace.math._arithmetic import *
from headrace.math._arithmetic import div as div
from headrace.math._arithmetic import div_no_nan as div_no_nan
from headrace.math._arithmetic import floor_div as floor_div
from headrace.math._arithmetic import realdiv as realdiv
from headrace.math._arithmetic import truncatediv as truncatediv
from headrace.math._arithmetic import truncatemod as truncatemod
from headrace.math._casts import *
from headrace.math._clipping import *
from headrace.math._complex import *
from headrace.math._complex import complex as complex
from headrace.math._elementary import *
from headrace.math._logic import *
from headrace.math._matmul import matmul as matmul
from headrace.math._matmul import sparse_matmul as sparse_matmul
from headrace.math._norms import global_norm as global_norm
from headrace.math._norms import norm as norm
from headrace.math._reductions import *
from headrace.math._reductions import arg_max as arg_max
from headrace.math._reductions import arg_min as arg_min
