"""A level of the path by which programs import the modules of `contrib.learn`."""

from headrace.contrib.learn.python import learn as learn
