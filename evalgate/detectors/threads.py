"""The variables by which numerical libraries are told how many threads to start."""

from collections.abc import Container

_OPENMP = "OMP_NUM_THREADS"
# Each of these libraries goes by OpenMP's variable, unless its own is set.
_OVER_OPENMP = ("MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "BLIS_NUM_THREADS", "NUMEXPR_NUM_THREADS")
_OTHERS = (
    "VECLIB_MAXIMUM_THREADS",
    "RAYON_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "POLARS_MAX_THREADS",
    "TF_NUM_INTRAOP_THREADS",
    "LOKY_MAX_CPU_COUNT",
)


def thread_variables(threads: int | None, users_own: Container[str]) -> dict[str, str]:
    """All that would not overrule a variable which the user has set."""
    names = _OTHERS if _OPENMP in users_own else (_OPENMP, *_OVER_OPENMP, *_OTHERS)
    return {name: str(threads) for name in names if threads and name not in users_own}
