"""face-alignment's S3FD and 2DFAN-4 as a finder, with the weights of the `fan` pack."""

import threading
import warnings

import cv2
import numpy as np

from forensic_sketch.faces.geometry import Face, moved, scaling
from forensic_sketch.models.device import cuda_name
from forensic_sketch.models.folder import ModelFolder
from forensic_sketch.models.packs import PACKS

_SIDE = 640  # S3FD's time and memory grow with the image's area.


class FanFinder:
    def __init__(self, pack: ModelFolder) -> None:
        import face_alignment
        import torch

        # The library takes no path for its weights, and downloads what it does not find in torch's hub folder.
        for source in PACKS["fan"].sources:
            pack.read(source.stored_as)
        hub = torch.hub.get_dir()
        torch.hub.set_dir(pack.path)
        try:
            device = "cuda" if cuda_name() else "cpu"
            self._library = face_alignment.FaceAlignment(
                face_alignment.LandmarksType.TWO_D, device=device, compile=False
            )
        finally:
            torch.hub.set_dir(hub)
        self._lock = threading.Lock()

    def find(self, image: np.ndarray, thorough: bool) -> list[Face]:
        height, width = image.shape[:2]
        factor = min(1, _SIDE / max(height, width))
        size = (max(32, round(width * factor)), max(32, round(height * factor)))
        with self._lock, warnings.catch_warnings(action="ignore"):
            small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
            shapes, _, boxes = self._library.get_landmarks_from_image(small, return_bboxes=True)
        back = scaling(width / size[0], height / size[1])
        return [Face(moved(shape, back), float(box[4])) for shape, box in zip(shapes or [], boxes or [], strict=True)]
