"""Runs the shipped networks with `cv2.dnn`, from any number of threads."""

from pathlib import Path

import cv2
import numpy as np

from segkit.support.arrays import Array


class Network:
    """A convolutional network in an ONNX file, which is read when it is first needed."""

    def __init__(self, path: Path) -> None:
        self._path = path
        # A Net serves one caller at a time. A list needs no lock, which a fork could leave held.
        self._idle: list[cv2.dnn.Net] = []

    def __call__(self, planes: Array) -> Array:
        """Return the (K, h, w) answer to (C, H, W) planes."""
        try:
            net = self._idle.pop()
        except IndexError:
            # From bytes, as OpenCV cannot open every path that Python can.
            net = cv2.dnn.readNetFromONNX(np.fromfile(self._path, np.uint8))
        net.setInput(np.ascontiguousarray(planes[None], np.float32))
        answer = net.forward()[0].copy()
        self._idle.append(net)
        return answer
