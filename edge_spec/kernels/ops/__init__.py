"""What the kernels compute. Only the compiling process imports it; see kernels/library.py."""
