"""Where compiled kernels are kept, in the folder that Numba chooses.

Numba's own store goes by the date of a kernel's file, misses a change to what the kernel calls,
and fails on a damaged entry. Here an entry is named after its sources, and has a checksum.
"""

import hashlib
import os
import pickle
import re
import sys
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize
from numba.core.runtime.nrt import rtsys

_KERNEL_IMPORT = re.compile(rb"^from segkit\.kernels(?:\.| import )(?!cache)(\w+)", re.MULTILINE)
# Loading without the compiler rests on Numba's private parts, so later versions load as usual.
_NEWEST_TRIED_NUMBA = (0, 68)


class KernelCache(caching.FunctionCache):
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        source = Path(function.__code__.co_filename)
        name = f"{source.stem}.{function.__name__}"
        self._cache_file: Any = _Entries(Path(self.cache_path), name, _digest_of_sources(source))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        if numba.version_info.short > _NEWEST_TRIED_NUMBA:
            return super().load_overload(sig, target_context)
        # This spares loading Numba's compiler, a quarter of a short command.
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # A full disk costs the next run some time, and this one nothing.
            super().save_overload(sig, data)


class _Entries:
    """A file for each signature of one kernel."""

    def __init__(self, folder: Path, name: str, sources: str) -> None:
        self._folder, self._name, self._sources = folder, name, sources

    def load(self, key: Any) -> Any:
        with suppress(OSError, zlib.error):
            return pickle.loads(zlib.decompress(self._path(key).read_bytes()))

    def save(self, key: Any, data: Any) -> None:
        for entry in self._folder.glob(f"{self._name}-*.kernel"):
            if self._sources not in entry.name:
                entry.unlink(missing_ok=True)
        draft = self._folder / f"{self._name}-{self._sources}-{os.urandom(6).hex()}.kernel"
        draft.write_bytes(zlib.compress(serialize.dumps(data), 0))
        draft.replace(self._path(key))

    def _path(self, key: Any) -> Path:
        variant = _digest(repr((key, numba.__version__, sys.version)).encode())
        return self._folder / f"{self._name}-{self._sources}-{variant}.kernel"


@cache
def _digest_of_sources(source: Path) -> str:
    """Return a digest of a file, and of the kernel modules that it imports, however indirectly."""
    text = source.read_bytes()
    imported = (Path(__file__).with_name(f"{n.decode()}.py") for n in _KERNEL_IMPORT.findall(text))
    return _digest(text + "".join(map(_digest_of_sources, imported)).encode())


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]
