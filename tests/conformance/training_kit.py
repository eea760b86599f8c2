"""What the cases of monitored sessions and of estimators share."""

import contextlib
import glob
import os
import tempfile


@contextlib.contextmanager
def folder(tf):
    with tempfile.TemporaryDirectory() as path:
        yield path
        tf.summary.FileWriterCache.clear()


def listing(path):
    return sorted(name for name in os.listdir(path) if not name.startswith("events"))


def events(tf, path):
    tf.summary.FileWriterCache.get(path).flush()
    return [
        [e.step, e.WhichOneof("what"), [v.tag for v in e.summary.value], e.session_log.status]
        for file in sorted(glob.glob(os.path.join(path, "events*")))
        for e in tf.train.summary_iterator(file)
    ]


def drain(session, fetch):
    results = []
    with session:
        while not session.should_stop():
            results.append(session.run(fetch))
    return results
