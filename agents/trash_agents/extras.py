"""A clear message where an optional dependency is missing."""

from importlib.util import find_spec

from trash_env.errors import InputError

_MODULES = {
    "train": ("torch", "stable_baselines3", "sb3_contrib", "tensorboard", "filelock"),
    "onnx": ("onnx", "onnxruntime"),
    "cluster": ("distributed",),
}


def require(extra: str, purpose: str) -> None:
    missing = [module for module in _MODULES[extra] if find_spec(module) is None]
    if missing:
        raise InputError(
            f'{purpose} needs the "{extra}" extra ({missing[0]} is missing): pip install "trash-env[{extra}]"'
        )
