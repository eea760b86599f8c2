"""Recurrent cells, and the functions that unroll them. `tf.nn` and `tf.contrib` publish these."""
