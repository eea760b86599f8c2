"""Making, reshaping, joining, slicing and gathering tensors: all of it in the top-level namespace.

`headrace.math` imports this package, so its modules use `raw_ops` for the arithmetic they need.
"""

from headrace._array.filling import *
from headrace._array.gathering import *
from headrace._array.indexing import *
from headrace._array.joining import *
from headrace._array.layout import *
from headrace._array.placeholders import *
from headrace._array.scattering import *
from headrace._array.searching import *
from headrace._array.shapes import *
from headrace._array.sparse import *
