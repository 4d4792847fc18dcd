"""Do neural networks build the meaning of a whole from its parts?"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.2"

# The module that defines each public name.
_HOMES = {
    "InputError": "errors",
    "analyse_arithmetic": "arithmetic.study",
    "analyse_offsets": "probing.offsets",
    "analyse_patching": "arithmetic.patching",
    "analyse_spans": "probing.spans",
    "from_function": "adapters.functions",
    "from_module": "adapters.modules",
    "load_model": "adapters.loading",
    "load_transformer": "adapters.checkpoints",
    "offset_consistency": "measures.offsets",
    "pairing_consistency": "measures.offsets",
    "paper": "files.tables",
    "parse": "syntax.expression",
    "provenance": "files.tables",
    "read_problems": "arithmetic.files",
    "rsa": "measures.similarity",
    "rsa_test": "measures.similarity",
    "stored": "files.tables",
}

if TYPE_CHECKING:
    # Editors and type checkers read these imports, and so know each name's real type.
    from partwhole.adapters.checkpoints import load_transformer as load_transformer
    from partwhole.adapters.functions import from_function as from_function
    from partwhole.adapters.loading import load_model as load_model
    from partwhole.adapters.modules import from_module as from_module
    from partwhole.arithmetic.files import read_problems as read_problems
    from partwhole.arithmetic.patching import analyse_patching as analyse_patching
    from partwhole.arithmetic.study import analyse_arithmetic as analyse_arithmetic
    from partwhole.errors import InputError as InputError
    from partwhole.files.tables import paper as paper
    from partwhole.files.tables import provenance as provenance
    from partwhole.files.tables import stored as stored
    from partwhole.measures.offsets import offset_consistency as offset_consistency
    from partwhole.measures.offsets import pairing_consistency as pairing_consistency
    from partwhole.measures.similarity import rsa as rsa
    from partwhole.measures.similarity import rsa_test as rsa_test
    from partwhole.probing.offsets import analyse_offsets as analyse_offsets
    from partwhole.probing.spans import analyse_spans as analyse_spans
    from partwhole.syntax.expression import parse as parse
else:
    # Programs import each name at its first use, so `import partwhole` does not wait for torch.
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'partwhole' has no attribute {name!r}")
        return getattr(import_module(f"partwhole.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
