"""Memory for computations that make thousands of short-lived arrays."""

from functools import cache

import numpy as np

_BLOCK_BYTES = 4 * 2**20


@cache
def reuse_freed_memory() -> None:
    """Call before such a computation, and never at import: a program that runs none should be left as it is.

    Until a process has freed one large array, glibc returns each mid-sized one to the system, and faulting them in
    again made pooled counts 45% slower and adaptive trials 30% to 60% slower. Smaller blocks of work won back
    little of that. This frees one untouched array, with the same effect as freeing any other of its size.
    """
    np.empty(_BLOCK_BYTES, dtype=np.uint8)
