"""Settings for training on a processor. TensorFlow reads them once, as it is imported."""

import ctypes
import os
import platform

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8


def prepare() -> None:
    """Call this before importing TensorFlow. The user's own variables win."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    if platform.libc_ver()[0] == "glibc":
        # Every step frees and takes a gigabyte. Keeping it saves faulting each page in again.
        for option, value in [(_M_TRIM_THRESHOLD, -1), (_M_MMAP_MAX, 0), (_M_ARENA_MAX, 1)]:
            ctypes.CDLL(None).mallopt(option, value)
