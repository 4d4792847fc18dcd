"""Do neural networks build the meaning of a whole from its parts?"""

from importlib import import_module
from typing import Any

__version__ = "0.1.1"

# Each name is imported at first use, so that `import partwhole` does not wait for torch.
_HOMES = {
    "InputError": "errors",
    "rsa": "measures.similarity",
    "rsa_test": "measures.similarity",
    "offset_consistency": "measures.offsets",
    "pairing_consistency": "measures.offsets",
    "parse": "arithmetic.expression",
    "read_problems": "arithmetic.files",
    "load_transformer": "arithmetic.checkpoints",
    "load_model": "models",
    "from_function": "models",
    "analyse_arithmetic": "arithmetic.study",
    "analyse_offsets": "sentences",
    "stored": "tables",
    "paper": "tables",
    "provenance": "tables",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'partwhole' has no attribute {name!r}")
    return getattr(import_module(f"partwhole.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
