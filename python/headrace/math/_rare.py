"""The functions that load on first use. `_namespace` says where each of them appears."""

from headrace.math._counting import *
from headrace.math._segments import *
from headrace.math._sequences import *
from headrace.math._special import *
