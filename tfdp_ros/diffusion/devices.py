"""Choose the engine. PyTorch is slow to import, so it is only loaded when it is to be used."""

from tfdp_ros.diffusion.engine import Engine
from tfdp_ros.diffusion.numba_engine import NUMBA
from tfdp_ros.model import DeviceUnavailable, Options


def named_engine(device: str) -> Engine:
    """The engine for a device; for "auto", the one that is always there."""
    if device in ("auto", "cpu"):
        return NUMBA
    try:
        import torch

        from tfdp_ros.diffusion.torch_engine import torch_engine
    except ImportError as error:
        raise DeviceUnavailable(f"device {device} needs PyTorch, but: {error}") from None
    if device == "cuda" and not torch.cuda.is_available():
        found = f"PyTorch {torch.__version__} finds no GPU"
        raise DeviceUnavailable(f"device cuda was asked for, but {found}; use cpu or auto")
    return torch_engine(device.removeprefix("torch-"))


def choose_engine(options: Options, waypoints: int) -> Engine:
    """The engine for a plan of this size."""
    if options.device == "auto" and waypoints >= options.gpu_threshold:
        try:
            return named_engine("cuda")
        except DeviceUnavailable:
            return NUMBA
    return named_engine(options.device)
