"""Whether there is a GPU to use."""

import ctypes
import sys
from functools import cache

CPU = "CPU"


@cache
def cuda_name() -> str | None:
    """The name of a CUDA device that torch can compute on. Without a driver, torch is not even loaded."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return None
    import torch

    try:
        # A card too old for this build of torch is "available" until the first kernel runs.
        return (
            torch.cuda.get_device_name() if torch.cuda.is_available() and torch.ones(1, device="cuda").sum() else None
        )
    except RuntimeError:
        return None


def device_label() -> str:
    return f"GPU ({cuda_name()})" if cuda_name() else CPU
