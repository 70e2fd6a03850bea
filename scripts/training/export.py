"""Write a trained network in the form that `cv2.dnn` runs."""

from pathlib import Path

import torch


def export_onnx(network: torch.nn.Module, channels: int, path: Path) -> None:
    """Save a convolutional network, with its batch normalisations folded in.

    The file states one size, as OpenCV 4 cannot load a free one. OpenCV runs it at any size all
    the same, provided that the network resizes by a factor and never to a shape.
    """
    example = torch.zeros(1, channels, 64, 64)
    torch.onnx.export(network, (example,), path, opset_version=14, dynamo=False)
