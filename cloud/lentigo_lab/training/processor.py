"""Settings for training on a processor. TensorFlow reads them once, as it is imported."""

import ctypes
import os
import platform
from pathlib import Path

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8
_XLA_ON_ONEDNN = (
    "--xla_cpu_prefer_vector_width=512 --xla_cpu_use_onednn=true "
    "--xla_cpu_experimental_onednn_custom_call=true --xla_cpu_experimental_ynn_fusion_type="
)


def has_matrix_unit() -> bool:
    """Whether bfloat16 pays here. Without Intel's AMX it is slower than float32, or no faster."""
    facts = Path("/proc/cpuinfo")
    return facts.exists() and "amx_bf16" in facts.read_text()


def prepare() -> None:
    """Call this before importing TensorFlow. The user's own variables win."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    if has_matrix_unit():
        # XLA's own matrix products do not use AMX; oneDNN's do.
        os.environ.setdefault("XLA_FLAGS", _XLA_ON_ONEDNN)
    if platform.libc_ver()[0] == "glibc":
        # Every step frees and takes a gigabyte. Keeping it saves faulting each page in again.
        for option, value in [(_M_TRIM_THRESHOLD, -1), (_M_MMAP_MAX, 0), (_M_ARENA_MAX, 1)]:
            ctypes.CDLL(None).mallopt(option, value)
