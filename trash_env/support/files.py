"""Reading files as people really save them, and writing them so that nothing is lost."""

import codecs
import contextlib
import errno
import io
import json
import os
import re
import time
import uuid
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from trash_env.errors import InputError
from trash_env.support.settings import MAX_NESTING, canonical, parse_float, toml_entries

PathLike = str | os.PathLike[str]

MAX_TEXT_BYTES = 4_000_000
MAX_FILE_BYTES = 600_000_000
PATIENCE_SECONDS = 2.0

Result = TypeVar("Result")


def retried(operation: Callable[[], Result], patience: float = PATIENCE_SECONDS) -> Result:
    """Repeat an operation while another program holds its file, as a virus scanner does on Windows."""
    pause, waited = 0.01, 0.0
    while True:
        try:
            return operation()
        except OSError as error:
            if waited >= patience or not (isinstance(error, PermissionError) or error.errno == errno.EBUSY):
                raise
        time.sleep(pause)
        pause, waited = min(2 * pause, 0.1), waited + pause


def user_path(path: PathLike) -> Path:
    """The path with a leading `~` expanded."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Expected the path of a file, not {type(path).__name__}.")
    if "\0" in os.fspath(path):
        raise InputError(f"{os.fspath(path)!r} is no path: it holds a null character.")
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib's version raises on "~nobody")


def is_file(path: PathLike) -> bool:
    return os.path.isfile(user_path(path))  # noqa: PTH113 (pathlib's version raises on a long name)


def names_a_file(typed: PathLike, names: Collection[str]) -> bool:
    """Whether this is a path, and not one of `names` or a misspelling of one. A name wins over a file."""
    if not isinstance(typed, str):
        return True
    if not typed.strip() or canonical(typed) in map(canonical, names):
        return False
    return os.path.lexists(user_path(typed)) or bool(re.search(r"[./\\]", typed))


def read_bytes(path: PathLike, limit: int) -> bytes:
    """A whole file of at most `limit` bytes."""
    source = user_path(path)
    try:
        with retried(lambda: source.open("rb")) as file:
            too_large = os.fstat(file.fileno()).st_size > limit
            data = b"" if too_large else file.read(limit + 1)
    except FileNotFoundError:
        raise InputError(f"{path}: no such file. Check the path.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', error)}.") from None
    if too_large or len(data) > limit:
        raise InputError(f"{path}: the file is larger than the limit of {limit // 10**6} MB.")
    return data


def write_atomically(path: PathLike, data: bytes, patience: float = PATIENCE_SECONDS) -> Path:
    """Replace the file in one step, so that a crash leaves either the old file or the new."""
    target = user_path(path)
    draft = target.parent / f".{uuid.uuid4().hex}.partial"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            retried(lambda: draft.replace(target), patience)
        finally:
            with contextlib.suppress(OSError):
                draft.unlink()
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from None
    return target


def refuse_to_replace(path: PathLike, what: str, mark: bytes | re.Pattern[bytes]) -> None:
    """An output may replace only an empty file, or one of its own kind: one that holds `mark`."""
    pattern = re.escape(mark) if isinstance(mark, bytes) else mark
    if is_file(path) and (content := read_bytes(path, MAX_FILE_BYTES)) and not re.search(pattern, content):
        raise InputError(f"{path} is no {what} of trash-env, so it is not replaced. Choose another name.")


def _as_windows_1252(error: Any) -> tuple[str, int]:
    return error.object[error.start : error.end].decode("cp1252"), error.end


# With "replace" in its place, a name or a path in such a file would lose its accents.
codecs.register_error("trash-env-cp1252", _as_windows_1252)


def decode(data: bytes) -> str:
    """Text from UTF-8, UTF-16, UTF-32 or Windows-1252, with any line ends."""
    text = io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data), "trash-env-cp1252").read()
    return text.strip("\ufeff\x1a")


def read_toml(path: PathLike) -> dict[str, Any]:
    entries = _parse(read_bytes(path, MAX_TEXT_BYTES), str(path), "TOML", toml_entries)
    # More likely a failed save than a wish for every default.
    if not entries:
        raise InputError(f"{path}: the file sets nothing.")
    return entries


def read_json(path: PathLike) -> dict[str, Any]:
    return parse_json(read_bytes(path, MAX_TEXT_BYTES), str(path))


def read_json_stream(stream: BinaryIO, source: str) -> dict[str, Any]:
    data = stream.read(MAX_TEXT_BYTES + 1)
    if len(data) > MAX_TEXT_BYTES:
        raise InputError(f"{source}: longer than the limit of {MAX_TEXT_BYTES // 10**6} MB.")
    return parse_json(data, source)


def parse_json(data: bytes, source: str) -> dict[str, Any]:
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats, parse_float=parse_float)
    return _parse(data, source, "JSON", decoder.decode)


def _parse(data: bytes, source: str, language: str, loads: Callable[[str], Any]) -> dict[str, Any]:
    too_deep = InputError(f"{source}: nested deeper than the limit of {MAX_NESTING} levels.")
    try:
        parsed = loads(decode(data))
        repr(parsed)  # raises on a hexadecimal number too long for any later message to show
    except UnicodeError:
        raise InputError(f"{source}: not a text file. Save it as UTF-8.") from None
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise InputError(f"{source}: not valid {language}: {error}.") from None
    if not isinstance(parsed, dict):
        raise InputError(f"{source}: expected a {language} object with named keys.")
    if _deeper_than(parsed, MAX_NESTING):
        raise too_deep
    return parsed


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for key, value in pairs:
        if key in entries:
            raise ValueError(f"the key {key!r} is given twice")
        entries[key] = value
    return entries


def _deeper_than(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_deeper_than(child, levels - 1) for child in children)
