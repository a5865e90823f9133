"""numba's disk cache, made safe against damaged files and a full disk."""

import contextlib
import io
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from numba.core import caching

_numba: Any = caching


class TolerantCache(_numba.FunctionCache):  # type: ignore[misc]
    """What cannot be read is compiled again, and what cannot be written is done without."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file.__class__ = _CheckedFiles

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Two processes that save different signatures at once may choose the same file.
        found = super().load_overload(signature, context)
        return found if found and found.signature.args == tuple(signature) else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(signature, compiled)


class _CheckedFiles(_numba.IndexDataCacheFile):  # type: ignore[misc]
    """Each file ends with a checksum, which pickle skips. Zeroed machine code would unpickle, and be run."""

    @contextlib.contextmanager
    def _open_for_write(self, path: str) -> Iterator[io.BytesIO]:
        content = io.BytesIO()
        yield content
        with super()._open_for_write(path) as file:
            file.write(content.getvalue() + _checksum(content.getvalue()))

    def _load_index(self) -> Any:
        return super()._load_index() if _is_intact(self._index_path) else {}

    def _load_data(self, name: str) -> Any:
        return super()._load_data(name) if _is_intact(self._data_path(name)) else None


def _checksum(content: bytes) -> bytes:
    return b"%08x" % zlib.crc32(content)


def _is_intact(path: str) -> bool:
    try:
        content = Path(path).read_bytes()
    except OSError:
        return False
    return content[-8:] == _checksum(content[:-8])
