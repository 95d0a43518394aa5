"""A matcher's residual stages and its maps' projections in 8 bits, which run three times as fast on a CPU."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import onnxruntime
from onnxruntime import quantization

_HEAVY = re.compile(r"/layer|/whitenings\.[0-3]/MatMul")


class _Samples(quantization.CalibrationDataReader):
    def __init__(self, names: Sequence[str], inputs: Sequence[np.ndarray]) -> None:
        self._feeds = iter([dict(zip(names, inputs, strict=True))])

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._feeds, None)


def quantised(model: onnx.ModelProto, samples: Sequence[np.ndarray]) -> onnx.ModelProto:
    """`samples` is a batch of real inputs, from which the activations' ranges are taken."""
    with TemporaryDirectory() as scratch:
        folded, result = Path(scratch) / "folded.onnx", Path(scratch) / "result.onnx"
        # This folds batch normalisation into the convolutions.
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = str(folded)
        onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
        logging.disable(logging.WARNING)
        try:
            quantization.quantize_static(
                folded,
                result,
                _Samples([entry.name for entry in model.graph.input], samples),
                quantization.QuantFormat.QOperator,
                per_channel=True,
                # Weights of 7 bits cannot overflow the sums of a processor without VNNI.
                reduce_range=True,
                activation_type=quantization.QuantType.QUInt8,
                nodes_to_quantize=[node.name for node in onnx.load(folded).graph.node if _HEAVY.search(node.name)],
            )
        finally:
            logging.disable(logging.NOTSET)
        return onnx.load(result)
