"""Numba kernels. They release the GIL, and their results do not depend on which thread runs which block."""
