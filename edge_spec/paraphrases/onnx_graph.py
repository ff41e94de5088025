"""Just enough of ONNX's protocol buffers to write a graph with one input and one output."""

import struct

import numpy as np

RUNTIME = "com.microsoft"  # the domain of ONNX Runtime's own operators
_TYPES = {"float32": 1, "int8": 3}
_IR_VERSION, _OPSETS = 8, {"": 17, RUNTIME: 1}
_FLOAT, _INT = 1, 2  # kinds of attribute


class Graph:
    input = "input"

    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def node(
        self, operator: str, *inputs: str | np.ndarray, domain: str = "", **attributes: float
    ) -> str:
        """The name of its result. An array is stored as a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        result = f"node{len(self._parts)}"
        body = b"".join(_field(1, name) for name in names) + _field(2, result)
        body += _field(4, operator) + _field(7, domain)
        for name, value in attributes.items():
            place, kind = (2, _FLOAT) if isinstance(value, float) else (3, _INT)
            body += _field(5, _field(1, name) + _field(place, value) + _field(20, kind))
        self._parts.append(_field(1, body))
        return result

    def model(self, output: str) -> bytes:
        floats = _field(2, _field(1, _field(1, _TYPES["float32"])))
        ends = _field(11, _field(1, self.input) + floats) + _field(12, _field(1, output) + floats)
        opsets = (_field(8, _field(1, name) + _field(2, n)) for name, n in _OPSETS.items())
        graph = b"".join([*self._parts, _field(2, "graph"), ends])
        return b"".join([_field(1, _IR_VERSION), *opsets, _field(7, graph)])

    def _constant(self, array: np.ndarray) -> str:
        name = f"constant{len(self._parts)}"
        body = b"".join(_field(1, size) for size in array.shape)
        body += _field(2, _TYPES[array.dtype.name]) + _field(8, name) + _field(9, array.tobytes())
        self._parts.append(_field(5, body))
        return name


def _field(number: int, value: float | str | bytes) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    if isinstance(value, float):
        return _varint(number << 3 | 5) + struct.pack("<f", value)
    data = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def _varint(number: int) -> bytes:
    rest = number >> 7
    return bytes([number & 127 | 128]) + _varint(rest) if rest else bytes([number])
