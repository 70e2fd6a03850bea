"""Labels that another tool has made, as a method, so that they take the route of any other."""

from dataclasses import dataclass
from pathlib import Path

from segkit.image import Image
from segkit.read.files import read_labels
from segkit.read.masks import file_for
from segkit.segmentation import Segmentation
from segkit.support.text import about_file


@dataclass(frozen=True)
class GivenLabels:
    """`place` is a label map's file, or a folder with one for each image, under its stem."""

    place: Path

    def segment(self, image: Image) -> Segmentation:
        path = file_for(Path(image.name), self.place)
        with about_file(path):
            return Segmentation.from_labels(image, read_labels(path))
