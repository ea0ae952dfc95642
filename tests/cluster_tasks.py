"""Work for a cluster's workers, which must be able to import it."""

import os
import time

from rubrika.errors import InputError


class Logged:
    """Notes each process that unpickles it."""

    def __init__(self, path):
        self.path = path

    def __setstate__(self, state):
        with state["path"].open("a") as log:
            print(os.getpid(), file=log)


def square(shared, number):
    time.sleep(0.01)
    return number**2, os.getpid()


def refuse(number):
    raise InputError(f"block {number}")
