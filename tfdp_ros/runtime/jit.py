"""The decorators for compiled code.

Only a `builder` may allocate. Everywhere else Numba's reference counting is switched off, since it
would cost more than the arithmetic whenever a tuple of arrays is passed on.
"""

import hashlib
import os
import re
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Without these two flags, scaling a complex point costs a full complex product. Neither
# reorders or fuses arithmetic, so results stay exact IEEE values.
_OPTIONS = {
    "_nrt": False,
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
    "fastmath": {"nnan", "nsz"},
}
_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from tfdp_ros\.([\w.]+) import (\w*)", re.MULTILINE)

KERNELS: list[Any] = []

# Numba compiles a function once more for each constant or narrower integer that it is called with.
integer = cast(Callable[[Any], int], np.int64)
boolean = cast(Callable[[Any], bool], np.bool_)


class _QuickCache(FunctionCache):
    """Numba's own first readies the whole compiler, which takes longer than all the loading."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def kernel(function: Function) -> Function:
    """A compiled entry point. It releases the GIL, and is cached on disk where that is possible."""
    return _entry_point(function, _OPTIONS)


def builder(function: Function) -> Function:
    """An entry point that allocates and returns arrays, and leaves its hot loops to routines."""
    return _entry_point(function, _OPTIONS | {"_nrt": True})


def allocating(function: Function) -> Function:
    """A part of a builder that allocates."""
    return cast(Function, register_jitable(**_OPTIONS | {"_nrt": True})(function))


def _entry_point(function: Function, options: dict[str, Any]) -> Function:
    compiled = numba.njit(nogil=True, **options)(function)
    if root := _cache_root():
        source = _PACKAGE.joinpath(*function.__module__.split(".")[1:]).with_suffix(".py")
        usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(root / _digest(source))
        try:
            compiled._cache = _QuickCache(function)
        finally:
            numba.config.CACHE_DIR = usual
    KERNELS.append(compiled)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """A small part of a kernel. Called from Python, it runs as it is written."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def routine(function: Function) -> Function:
    """A part of a kernel that is too large to copy into each caller."""
    return cast(Function, register_jitable(forceinline=False, **_OPTIONS)(function))


@cache
def _cache_root() -> Path | None:
    home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    root = Path(numba.config.CACHE_DIR or home, "tfdp_ros")
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:
        return None
    return root


@cache
def _digest(source: Path) -> str:
    """Covers all that `source` imports, because Numba misses edits to code in other files."""
    text = source.read_text(encoding="utf-8")
    imports = [
        (_PACKAGE.joinpath(*module.split(".")), name) for module, name in _IMPORT.findall(text)
    ]
    files = [Path(f"{path / name if path.is_dir() else path}.py") for path, name in imports]
    parts = [text, *(_digest(file) for file in files if file.is_file())]
    return hashlib.sha256("".join(parts).encode()).hexdigest()[:16]
