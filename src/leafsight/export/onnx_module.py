"""A model file's graph as a PyTorch module, so that any model file converts, without its run."""

from typing import Any

import onnx
import torch
from onnx import helper, numpy_helper
from onnxscript import optimizer
from torch import Tensor, nn

from leafsight.errors import ModelError
from leafsight.export.operators import OPERATORS

_ANY_SIZE = 2**31


class OnnxModule(nn.Module):
    """For one photo at a time. A transformer needs operators that it lacks."""

    def __init__(self, content: bytes) -> None:
        super().__init__()
        graph = _for_one_photo(content)
        self.operators = {node.op_type for node in graph.node}
        if lacking := sorted(self.operators - OPERATORS.keys()):
            raise ModelError(f"This network uses {', '.join(lacking)}, which cannot be converted.")
        self._output_names = [output.name for output in graph.output]
        self._nodes = [
            (n.op_type, list(n.input), list(n.output), _attributes(n)) for n in graph.node
        ]
        self._plain: dict[str, Any] = {"": None}
        self._buffer_of = {}
        scales = {name for n in graph.node if n.op_type == "Resize" for name in n.input[1:]}
        for index, tensor in enumerate(graph.initializer):
            array = numpy_helper.to_array(tensor)
            if array.ndim == 0 or array.dtype.kind == "i" or tensor.name in scales:
                self._plain[tensor.name] = array.tolist()
            else:
                self._buffer_of[tensor.name] = f"tensor{index}"
                self.register_buffer(f"tensor{index}", torch.tensor(array))

    def forward(self, pixels: Tensor) -> dict[str, Tensor]:
        values = {name: self.get_buffer(buffer) for name, buffer in self._buffer_of.items()}
        values |= self._plain | {"pixels": pixels}
        for operator, inputs, outputs, attributes in self._nodes:
            result = OPERATORS[operator](*(values[name] for name in inputs), **attributes)
            results = result if isinstance(result, tuple) else (result,)
            values.update(zip(outputs, results, strict=False))
        return {name: values[name] for name in self._output_names}


def _for_one_photo(content: bytes) -> onnx.GraphProto:
    """With every shape known, all arithmetic on shapes, and on 8-bit weights, folds away."""
    model = onnx.load_from_string(content)
    for value in (*model.graph.input, *model.graph.output):
        value.type.tensor_type.shape.dim[0].dim_value = 1
    folded = optimizer.optimize(
        model, num_iterations=5, input_size_limit=_ANY_SIZE, output_size_limit=_ANY_SIZE
    )
    return folded.graph


def _attributes(node: onnx.NodeProto) -> dict[str, Any]:
    return {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
