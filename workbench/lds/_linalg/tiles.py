"""The inner loop of a small matrix product, in LLVM's terms: numba does not vectorise it."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable


def tile(height: int, width: int) -> Any:
    """A function (out, i, j, A, row, B) that computes one tile of a product in vector registers:

        out[i : i + height, j : j + width] = A[row : row + height] @ B[:, j : j + width]

    It checks no bounds. The vectors are LLVM's portable ones, so it suits any processor.
    Called from a kernel that runs uncompiled, it is plain NumPy.
    """

    def product(out: Any, i: int, j: int, A: Any, row: int, B: Any) -> None:
        out[i : i + height, j : j + width] = A[row : row + height] @ B[:, j : j + width]

    matrix, index = types.float64[:, ::1], types.intp
    declared = types.none(matrix, index, index, matrix, index, matrix)
    vector = ir.VectorType(ir.DoubleType(), width)
    lane = ir.IntType(32)
    broadcast = ir.Constant(ir.VectorType(lane, width), None)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])
        out, A, B = (array(context, builder, arguments[at]) for at in (0, 3, 5))
        i, j, row = arguments[1], arguments[2], arguments[4]

        def cell(M: Any, first: Any, down: int, column: Any) -> Any:
            start = builder.mul(
                builder.add(first, first.type(down)), builder.extract_value(M.shape, 1)
            )
            return builder.gep(M.data, [builder.add(start, column)])

        def cells(*where: Any) -> Any:
            return builder.bitcast(cell(*where), vector.as_pointer())

        sums = [cgutils.alloca_once_value(builder, vector(None)) for _ in range(height)]
        with cgutils.for_range(builder, builder.extract_value(B.shape, 0)) as loop:
            b = builder.load(cells(B, loop.index, 0, j), align=8)
            for down, total in enumerate(sums):
                a = builder.load(cell(A, row, down, loop.index))
                a = builder.insert_element(vector(None), a, lane(0))
                term = builder.fmul(builder.shuffle_vector(a, a, broadcast), b, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        for down, total in enumerate(sums):
            builder.store(builder.load(total), cells(out, i, down, j), align=8)
        return context.get_dummy_value()

    type_callable(product)(lambda context: lambda out, i, j, A, row, B: declared)
    lower_builtin(product, *declared.args)(generate)
    return product
