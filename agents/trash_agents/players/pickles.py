"""Reading what a pickle names and holds, without running it."""

import pickletools
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray


def named_globals(data: bytes) -> list[str]:
    """Every class and function that loading it would import, as `module.name`."""
    found: list[str] = []
    pushed: list[object] = []
    memo: dict[Any, object] = {}
    for opcode, argument, _ in pickletools.genops(data):
        if opcode.name == "GLOBAL":
            found.append(str(argument).replace(" ", "."))
        elif opcode.name == "STACK_GLOBAL":
            found.append(".".join(map(str, pushed[-2:])))
        if opcode.name == "MEMOIZE" or opcode.name.endswith("PUT"):
            memo[len(memo) if argument is None else argument] = pushed[-1]
        elif opcode.name not in ("PROTO", "FRAME"):
            pushed.append(memo[argument] if opcode.name.endswith("GET") else argument)
    return found


def array_in(data: bytes, key: str | None = None) -> NDArray[Any]:
    """The numbers of a pickled NumPy array, flat; with `key`, of an object's attribute of that name.

    They are read as of the first number type that the pickle names.
    """
    arguments = [argument for _, argument, _ in pickletools.genops(data)]
    kinds = [each for each in arguments if isinstance(each, str) and re.fullmatch("[iuf][1248]", each)]
    following = arguments[0 if key is None else arguments.index(key) :]
    # Older protocols begin an array with a dummy of one byte.
    buffers = [each for each in following if isinstance(each, bytes | bytearray) and len(each) > 1]
    return np.frombuffer(buffers[0], kinds[0])
