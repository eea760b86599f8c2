"""Input without `tf.data`: record files, parsing, readers, and queues fed by threads."""
