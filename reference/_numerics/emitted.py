"""Gives kernels LLVM code in place of a function's body, which runs under NUMBA_DISABLE_JIT."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

from llvmlite import ir
from numba.core import types
from numba.core.base import BaseContext
from numba.core.typing.templates import Signature
from numba.extending import lower_builtin, type_callable

Emit = TypeVar("Emit", bound=Callable[..., ir.Value | None])
_lower: Any = lower_builtin


class Array(Protocol):
    """An array in compiled code."""

    data: ir.Value
    shape: ir.Value
    strides: ir.Value
    nitems: ir.Value


def emits(
    function: Callable[..., object], typed: Callable[..., types.Type | None]
) -> Callable[[Emit], Emit]:
    """Decorates ``emit(builder, *arguments)``, which writes the code of a call to `function`.

    `typed` takes the arguments' types, and gives that of the result, or None to refuse them.
    """

    def register(emit: Emit) -> Emit:
        def lower(
            context: BaseContext, builder: ir.IRBuilder, call: Signature, values: Sequence[ir.Value]
        ) -> ir.Value | None:
            arguments = (
                context.make_array(kind)(context, builder, value)
                if isinstance(kind, types.Array)
                else value
                for kind, value in zip(call.args, values, strict=True)
            )
            return emit(builder, *arguments)

        type_callable(function)(lambda _: typed)
        _lower(function, types.VarArg(types.Any))(lower)
        return emit

    return register
