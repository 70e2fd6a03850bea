"""Write a trained network in the form that `cv2.dnn` runs."""

from pathlib import Path

import numpy as np
import onnx
import torch


def export_onnx(network: torch.nn.Module, channels: int, path: Path, side: int = 64) -> None:
    """Save a convolutional network, with its batch normalisations folded in.

    The file states one size, as OpenCV 4 cannot load a free one. OpenCV runs it at any size all
    the same, provided that the network resizes by a factor and never to a shape.
    """
    example = torch.zeros(1, channels, side, side)
    torch.onnx.export(network, (example,), path, opset_version=14, dynamo=False)


def halve_filters(path: Path) -> None:
    """Store an ONNX file's filters as float16. OpenCV widens them again as it loads."""
    model = onnx.load(path)
    for tensor in model.graph.initializer:
        if len(tensor.dims) == 4:
            values = onnx.numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(onnx.numpy_helper.from_array(values, tensor.name))
    onnx.save(model, path)
