"""Choose the engine. PyTorch is slow to import, so it is only loaded when it is to be used."""

import ctypes
import sys
import time
from functools import cache

from tfdp_ros.diffusion.engine import Engine
from tfdp_ros.diffusion.numba_engine import NUMBA
from tfdp_ros.model import DeviceUnavailable, Options
from tfdp_ros.runtime.budget import Budget

_DRAWS_ON_A_GPU = 8  # when refining


def named_engine(device: str, draws: int = 1) -> Engine:
    """The engine for a device; for "auto", the one that is always there."""
    if device in ("auto", "cpu"):
        return NUMBA
    try:
        import torch

        from tfdp_ros.diffusion.torch_engine import torch_engine
    except ImportError as error:
        raise DeviceUnavailable(f"device {device} needs PyTorch, but: {error}") from None
    if device == "torch-cpu":
        return torch_engine("cpu")
    if not torch.cuda.is_available():
        found = f"PyTorch {torch.__version__} finds no GPU"
        raise DeviceUnavailable(f"device cuda was asked for, but {found}; use cpu or auto")
    return torch_engine("cuda", draws, is_fused=True)


def choose_engine(options: Options, waypoints: int, budget: Budget) -> Engine:
    """The engine for a plan of this size. Like compiling, starting a GPU is off the clock."""
    draws = _DRAWS_ON_A_GPU if options.refine else 1
    if options.device != "auto" or waypoints < options.gpu_threshold or not _has_gpu_driver():
        return named_engine(options.device, draws)
    began = time.monotonic()
    try:
        return named_engine("cuda", draws)
    except DeviceUnavailable:
        return NUMBA
    finally:
        budget.deadline += time.monotonic() - began


@cache
def _has_gpu_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True
