"""Named settings as people really type them: any letter case, `-` or `_`, `1e6` for a count."""

import contextlib
import difflib
import numbers
import re
import reprlib
import tomllib
from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal
from typing import Annotated, Any, Literal, Self, get_args, get_origin

import numpy as np
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from trash_env.errors import InputError, UnknownKeyword

MAX_NESTING = 20

_MOST_LISTED = 30
_WHOLE: TypeAdapter[Decimal] = TypeAdapter(
    Annotated[Decimal, Field(decimal_places=0, max_digits=40)], config=ConfigDict(defer_build=True)
)
_KEY = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_DEEP_KEY = re.compile(rf"(?m)(?:^|[\[{{,])(?:[ \t]*+{_KEY}[ \t]*+\.){{{MAX_NESTING}}}")


def canonical(name: str) -> str:
    return name.strip().lower().replace("-", "_")


def choose(name: object, options: Collection[str], what: str) -> str:
    """The option that `name` spells. Anything else is refused with the nearest one."""
    spellings = {canonical(option): option for option in options}
    typed = canonical(str(name))
    if typed in spellings:
        return spellings[typed]
    nearest = difflib.get_close_matches(typed[:80], spellings, n=1)
    guess = f" Did you mean {spellings[nearest[0]]!r}?" if nearest else ""
    choices = f" Choose from: {', '.join(options)}." if len(options) <= _MOST_LISTED else ""
    raise InputError(f"Unknown {what} {reprlib.repr(name)}.{guess}{choices}")


def whole_number(value: object) -> int:
    """An int from `5`, `5.0`, `"1e6"` or `"1_000_000"`."""
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        return int(value)
    if isinstance(value, str | float) and not _looks_like_thousands(str(value)):
        with contextlib.suppress(ValueError, ArithmeticError):
            return int(_WHOLE.validate_python(str(value)))
    raise InputError(f"{reprlib.repr(value)} is not a whole number such as 5, 1e6 or 1_000_000.")


def _looks_like_thousands(text: str) -> bool:
    """`600.000` is six hundred thousand in much of the world."""
    return text.rstrip().endswith(".000")


class _Ambiguous(float):
    """A number that keeps its spelling. It serves as a fraction, and `whole_number` refuses it."""

    def __repr__(self) -> str:
        return f"{self:.3f}"


def parse_float(text: str) -> float:
    """For the parsers of TOML and JSON."""
    return _Ambiguous(text) if _looks_like_thousands(text) else float(text)


def toml_entries(text: str) -> dict[str, Any]:
    """Raises ValueError if the text is no TOML, and RecursionError if it is nested too deep to be read."""
    # tomllib's time and memory grow with the square of a dotted key's length.
    if _DEEP_KEY.search(text):
        raise RecursionError
    return tomllib.loads(text, parse_float=parse_float)


def count_between(value: object, low: int, high: int, what: str) -> int:
    try:
        count = whole_number(value)
    except InputError as error:
        raise InputError(f"{what}: {error}") from None
    if not low <= count <= high:
        raise InputError(f"{what} must be from {low:,} to {high:,}, not {reprlib.repr(value)}.")
    return count


Count = Annotated[int, BeforeValidator(whole_number)]


def named(entries: Mapping[Any, Any], keys: Collection[str]) -> dict[str, Any]:
    """The dict with every key in its proper spelling."""
    spelt: dict[str, Any] = {}
    for typed, value in entries.items():
        key = choose(typed, keys, "key")
        if key in spelt:
            raise InputError(f"The key {key!r} is given twice.")
        spelt[key] = value
    return spelt


def keywords(given: Mapping[str, Any], known: Collection[str]) -> dict[str, Any]:
    """`named`, for the keywords of a call."""
    for typed in given:
        try:
            choose(typed, known, "key")
        except InputError as error:
            # In Python's own words too, which is what those who try a keyword look for.
            raise UnknownKeyword(f"{error} (Got an unexpected keyword argument {typed!r}.)") from None
    return named(given, known)


def switch(value: object, what: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{what} must be True or False, not {reprlib.repr(value)}.")
    return bool(value)


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """A dict from `key=value` strings. A value is TOML, or else plain text; the last of a key wins."""
    entries: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals or not key.strip():
            raise InputError(f"{assignment!r} is not of the form key=value.")
        try:
            [value] = toml_entries(f"value = {text}").values()
        except (ValueError, RecursionError):
            value = text.strip()
        # As text, a long count stays exact, and a folder may be called 1.10.
        entries[canonical(key)] = text.strip() if isinstance(value, float) else value
    return entries


class Settings(BaseModel):
    """A frozen set of settings. A misspelt key is refused, never ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls, data: object, source: str = "") -> Self:
        """Validate `data`, or raise an `InputError` that names the source, the key and the cause."""
        try:
            return cls.model_validate(data)
        except ValidationError as failure:
            error = failure.errors()[0]
            cause = error.get("ctx", {}).get("error")
            if error["type"] == "missing":
                cause = "this key is required."
            elif error["type"] == "less_than_equal":  # pydantic's own words round a large limit
                cause = f"must be at most {error['ctx']['le']:,}, not {reprlib.repr(error['input'])}."
            elif cause is None:
                cause = f"{error['msg']}, not {reprlib.repr(error['input'])}."
            parts = [source, ".".join(map(str, error["loc"])), str(cause)]
            raise InputError(": ".join(filter(None, parts))) from None

    @model_validator(mode="before")
    @classmethod
    def _respell(cls, data: object) -> object:
        if not isinstance(data, Mapping):
            return data
        # First, or a file of another kind would be blamed for one of its keys.
        formats = get_args(cls.model_fields["format"].annotation) if "format" in cls.model_fields else ()
        if formats and "format" in data and canonical(str(data["format"])) not in map(canonical, formats):
            raise InputError(f"its format is {reprlib.repr(data['format'])}, not {formats[0]!r}.")
        entries = named(data, cls.model_fields)
        for key, value in entries.items():
            kind = cls.model_fields[key].annotation
            # pydantic would first read every item, and keep an error for each.
            for limit in cls.model_fields[key].metadata if isinstance(value, list | tuple) else ():
                if len(value) > (most := getattr(limit, "max_length", len(value))):
                    raise InputError(f"{key}: there are {len(value):,}, and the limit is {most:,}.")
            if kind is float and isinstance(value, bool):
                raise InputError(f"{key}: expected a number, not {str(value).lower()}.")
            if get_origin(kind) is Literal and isinstance(get_args(kind)[0], str):
                entries[key] = choose(value, get_args(kind), f"value for {key}:")
        return entries
