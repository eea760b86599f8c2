"""Fourier and cosine transforms, frames, windows and spectrograms."""

from headrace.signal._cosine import *
from headrace.signal._fourier import *
from headrace.signal._frames import *
from headrace.signal._mel import *
from headrace.signal._short_time import *
from headrace.signal._windows import *
