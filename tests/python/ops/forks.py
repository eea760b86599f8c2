"""Running a check in the child of a fork."""

import os
import signal


def succeeds_in_a_child(check):
    child = os.fork()
    if child == 0:
        passed = False
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(20)
            passed = check()
        finally:
            os._exit(0 if passed else 1)
    return os.waitpid(child, 0)[1] == 0
