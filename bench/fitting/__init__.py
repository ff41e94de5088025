"""The parts of `python -m bench fit-verdict`."""
