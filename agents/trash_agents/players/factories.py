"""The module behind a player named `module:factory`: importing it, and finding its source."""

import ast
import contextlib
import copyreg
import importlib
import importlib.util
import inspect
import os
import site
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

_OWN_PACKAGES = ("trash_env", "trash_agents", "trash_app")
_MODELS = (".safetensors", ".onnx", ".zip", ".pt", ".pth", ".npy", ".npz", ".pkl")


class _BesideFactories:
    """Finds a factory's module in the folder where it was named, and whatever that module imports from there.

    It is asked last, so no file there shadows an installed package. It serves no other importer, which
    a folder on `sys.path` would.
    """

    def __init__(self) -> None:
        self.folders: dict[str, str] = {}

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        folder = None if path else self._folder_of_importer() or self.folders.get(name)
        spec = PathFinder.find_spec(name, [folder]) if folder else None
        if folder and spec:
            self.folders[name] = folder
        return spec

    def _folder_of_importer(self) -> str | None:
        frame = inspect.currentframe()
        while frame:
            if folder := self.folders.get(_top_level(str(frame.f_globals.get("__name__")))):
                return folder
            frame = frame.f_back
        return None


_FINDER = _BesideFactories()


def import_beside(module: str, folder: str) -> ModuleType:
    """Import a module that is installed or lies in `folder`."""
    if _FINDER not in sys.meta_path:
        sys.meta_path.append(_FINDER)
    if _top_level(module) not in sys.modules:
        _FINDER.folders[_top_level(module)] = folder
    return importlib.import_module(module)


def let_other_processes_unpickle(kind: type) -> None:
    """Make a pickle of this class's objects import their module first, if only our finder can find it."""
    package = _top_level(kind.__module__)
    folder = _FINDER.folders.get(package)
    if folder is None or kind in copyreg.dispatch_table or PathFinder.find_spec(package):
        return

    def reduce(player: Any) -> Any:
        reduced = player.__reduce_ex__(4)
        if isinstance(reduced, str):  # the name of a global
            return reduced
        make, arguments, *rest = reduced
        return (_after_import, (_Import(kind.__module__, folder), make, *arguments), *rest)

    copyreg.pickle(kind, reduce)


@dataclass(frozen=True)
class _Import:
    module: str
    folder: str

    def __reduce__(self) -> tuple[Any, ...]:
        return import_beside, (self.module, self.folder)


def _after_import(_: object, make: Callable[..., Any], *arguments: Any) -> Any:
    return make(*arguments)


def source_files(module: str) -> list[Path]:
    """The module's file, those beside it that it imports, and the model files that any of them spells out.

    It runs none of them, so it misses whatever is found by a name that is computed.
    """
    package = _top_level(module)
    try:
        spec = importlib.util.find_spec(package) or PathFinder.find_spec(package, [str(Path.cwd())])
    except ValueError:  # a script or a notebook
        return []
    places = spec and (spec.submodule_search_locations or [spec.origin or ""] * spec.has_location)
    if not places:
        return []
    root = Path(next(iter(places))).parent
    # Beside an installed package lie all the other libraries.
    installed = str(root) in (*site.getsitepackages(), site.getusersitepackages())
    found: dict[Path, None] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if _top_level(name) in _OWN_PACKAGES or (installed and _top_level(name) != package):
            continue
        for path in _files_run_by(name, root):
            if path not in found:
                found[path] = None
                waiting += _imports_in(path, root)
                found |= dict.fromkeys(_models_in(path))
    return list(dict.fromkeys(path.resolve() for path in found))


def _files_run_by(module: str, root: Path) -> Iterator[Path]:
    for part in module.split("."):
        root /= part
        yield from (path for path in (root / "__init__.py", root.with_suffix(".py")) if path.is_file())


def _imports_in(path: Path, root: Path) -> Iterator[str]:
    for node in _nodes(path):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = path.relative_to(root).parts[: -node.level] if node.level else ()
            yield from (".".join(filter(None, (*package, node.module, alias.name))) for alias in node.names)


def _models_in(path: Path) -> Iterator[Path]:
    for node in _nodes(path):
        if isinstance(node, ast.Constant) and isinstance(text := node.value, str) and text:
            # Stable-Baselines3 loads `model` from model.zip, and a run folder stands for its policy.
            names = [text] if text.endswith(_MODELS) else [f"{text}.zip", f"{text}/policy.safetensors"]
            yield from filter(
                os.path.isfile, (base / name for name in names for base in (Path(), path.parent))
            )


def _nodes(path: Path) -> Iterator[ast.AST]:
    # Importing a module with such an error will report it.
    with contextlib.suppress(SyntaxError, ValueError):
        yield from ast.walk(ast.parse(path.read_bytes()))


def _top_level(module: str) -> str:
    return module.partition(".")[0]
