"""The framework's part of the top-level namespace."""

from headrace._framework.collections import *
from headrace._framework.constants import *
from headrace._framework.conversion import *
from headrace._framework.defaults import *
from headrace._framework.device_spec import *
from headrace._framework.dimension import *
from headrace._framework.graph import *
from headrace._framework.indexed_slices import *
from headrace._framework.modes import *
from headrace._framework.operation import *
from headrace._framework.scopes import *
from headrace._framework.tensor import *
from headrace._framework.tensor_shape import *
from headrace._framework.tensor_spec import *
