"""numba's compiler, spared the work that our code does not need. It halves the time of a cold start.

It overrides private steps of numba's, so pyproject.toml caps numba at the newest version tried.
"""

from typing import Any

import llvmlite.binding as llvm
from numba.core import codegen, compiler, registry, types

_codegen: Any = codegen
_compiler: Any = compiler
_registry: Any = registry
_types: Any = types


class Dispatcher(_registry.CPUDispatcher):  # type: ignore[misc]
    """One version for all compiled callers. numba would make one for each constant and width of integer."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        return super().get_call_template(tuple(map(_widened, args)), kws)


def _widened(kind: Any) -> Any:
    kind = _types.unliteral(kind)
    return _types.int64 if isinstance(kind, _types.Integer) and kind.signed else kind


class CalleeCompiler(_compiler.Compiler):  # type: ignore[misc]
    """For a function that runs only as part of a kernel, which optimises it and makes its machine code."""

    def define_pipelines(self) -> Any:
        self.state.library = _CalleeCode(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        self.state.library.enable_object_caching()
        return super().define_pipelines()


class _CalleeCode(_codegen.JITCodeLibrary):  # type: ignore[misc]
    _final_module: Any

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._finalize_dynamic_globals()  # code with an address in it must stay out of the cache
        # Closures, such as numba's own `min`, are told apart by a counter. So one that comes from the disk
        # cache may have the name of another.
        for function in self._final_module.functions:
            if function.linkage == llvm.Linkage.linkonce_odr and "locals" in function.name:
                function.linkage = "internal"
        code = self._get_module_for_linking()
        # numba writes to each function's environment pointer, so those alone must exist.
        pointers = [each.name for each in code.global_variables if each.linkage == llvm.Linkage.common]
        self._final_module = llvm.parse_assembly(
            "".join(f'@"{name}" = common global i8* null\n' for name in pointers)
        )
        self._final_module.triple, self._final_module.data_layout = code.triple, code.data_layout
        super()._finalize_final_module()
