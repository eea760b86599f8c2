"""What programs take from inside TensorFlow, where headrace has no public name for it."""
