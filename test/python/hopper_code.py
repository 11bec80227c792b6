"""What the simulator was given to run for sm_90a, and what ptxas says of it."""

import re
from contextlib import contextmanager
from unittest import mock

import tile.runtime.cuda
from tile.runtime.cuda_sass import assembled
from tile.target import HOPPER


@contextmanager
def loaded_modules():
    """Gives a list that gains the PTX of each module that the simulator loads."""
    modules, load = [], tile.runtime.cuda.Program

    def record(driver, image):
        if not driver.takes_cubins:
            modules.append(image.decode().rstrip("\0"))
        return load(driver, image)

    with mock.patch.object(tile.runtime.cuda, "Program", record):
        yield modules


def check_with_ptxas(ptx):
    """With a message from C7500 to C7599, ptxas succeeds but has repaired or serialised code."""
    with assembled(ptx, HOPPER) as (_, log):
        messages = re.findall(r".*\bC75\d\d\b.*", log)
    assert not messages, "\n".join(messages)
