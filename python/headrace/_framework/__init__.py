"""Graphs, operations, tensors and shapes: what the rest of the front end is written with."""

from headrace import nest as nest
from headrace._framework.api import *
from headrace._framework.arguments import renamed as renamed
from headrace._framework.constants import constant_value as constant_value
from headrace._framework.constants import constant_value_as_shape as constant_value_as_shape
from headrace._framework.conversion import convert_n_to_tensor as convert_n_to_tensor
from headrace._framework.defaults import default_session as default_session
from headrace._framework.indexed_slices import IndexedSlicesValue as IndexedSlicesValue
from headrace._framework.operand import Operand as Operand
from headrace._framework.operand import Symbolic as Symbolic
from headrace._framework.operand import TensorLike as TensorLike
from headrace._framework.scopes import outside_functions as outside_functions
from headrace._framework.tensor_shape import as_shape as as_shape
from headrace._framework.tensor_shape import unknown_shape as unknown_shape
from headrace.dtypes import DType as DType
from headrace.dtypes import as_dtype as as_dtype
