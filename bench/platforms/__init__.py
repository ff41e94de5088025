"""Other systems and CPUs, tried by emulation. None of this says anything about speed."""
