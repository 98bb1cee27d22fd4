"""Compiling kernels before they are needed, in other processes."""
