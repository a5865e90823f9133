"""Writes docs/api.md from the docstrings of the public names. A test holds the page to them."""

import importlib
import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import griffe

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "api.md"
MODULES = ("trash_env", "trash_agents", "trash_agents.sb3", "trash_env.openspiel")
# Members that only this project's own code is meant to use.
INTERNAL = {
    "Rules": ("parse", "wild_bits", "wild_ranks", "differences", "as_preset", "packs_for"),
    "Evaluation": ("same_as", "steady_opponent"),
    "TrashState": ("origin",),
}
INTRODUCTION = """# API reference

Every public name, from its docstring. `python scripts/write_api.py` writes this page.
"""


def page() -> str:
    loader = griffe.GriffeLoader(search_paths=[ROOT, ROOT / "agents"], docstring_parser="google")
    for package in ("trash_env", "trash_agents"):
        loader.load(package)
    blocks = [INTRODUCTION.strip()]
    for name in MODULES:
        module = importlib.import_module(name)
        blocks.append(f"## `{name}`")
        paths = {label: _path(getattr(module, label)) for label in module.__all__}
        for label in sorted(paths, key=str.lower):
            blocks += _entry(label, loader.modules_collection[paths[label]])
    return "\n\n".join(blocks) + "\n"


def _path(thing: Any) -> str:
    return thing.__name__ if inspect.ismodule(thing) else f"{thing.__module__}.{thing.__qualname__}"


def _entry(label: str, member: Any) -> Iterator[str]:
    yield f"### `{label}`"
    called = member.members.get("__init__") if member.is_class else member if member.is_function else None
    if called is not None and "dataclass" not in member.labels:
        yield f"```text\n{_signature(label, called)}\n```"
    yield from _docstring(member)
    if member.is_class and (rows := list(_rows(member))):
        yield "\n".join(["| member | meaning |", "|---|---|", *rows])


def _rows(kind: Any) -> Iterator[str]:
    is_plain_data = "dataclass" in kind.labels or "__init__" not in kind.members
    for name, member in kind.all_members.items():
        said = " ".join(" ".join(_docstring(member)).split())
        is_field = is_plain_data and member.is_attribute and member.annotation
        # What has no docstring and is no field is as its library defines it, or internal.
        if not name.startswith("_") and name not in INTERNAL.get(kind.name, ()) and (said or is_field):
            label = _signature(name, member) if member.is_function else name
            yield f"| `{_cell(label)}` | {_cell(said or f'`{member.annotation}`')} |"


def _signature(name: str, function: Any) -> str:
    parts, starred = [], False
    for each in function.parameters:
        kind = each.kind.value
        if each.name in ("self", "cls"):
            continue
        if kind == "keyword-only" and not starred:
            parts.append("*")
        starred |= kind in ("keyword-only", "variadic positional")
        stars = {"variadic positional": "*", "variadic keyword": "**"}.get(kind, "")
        parts.append(
            stars
            + each.name
            + ("" if stars or each.default is None else f"={_default(each.default, function)}")
        )
    return f"{name}({', '.join(parts)})"


def _default(value: Any, function: Any) -> str:
    """A named constant is shown by its value."""
    if str(value).isupper() and str(value) in function.module.members:
        return repr(getattr(importlib.import_module(function.module.path), str(value)))
    return str(value)


def _docstring(member: Any) -> Iterator[str]:
    for section in member.docstring.parse("google", warnings=False) if member.docstring else ():
        if section.kind.value == "text":
            yield section.value
        elif section.kind.value in ("parameters", "attributes"):
            yield "\n".join(
                f"- `{each.name}`: {' '.join(each.description.split())}" for each in section.value
            )
        else:
            raise ValueError(f"{member.path}: the reference cannot show a section of {section.kind.value}.")


def _cell(text: str) -> str:
    return text.replace("|", "\\|")


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
