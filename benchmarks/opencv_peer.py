"""OpenCV's YuNet, on the image reduced to 320 pixels, and SFace, with a process a core."""

import multiprocessing
import time
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np

from forensic_sketch.models.rewriting import with_one_input
from forensic_sketch.parallel import WORKERS


@cache
def _models(peers: Path, scratch: Path) -> tuple[cv2.FaceDetectorYN, cv2.FaceRecognizerSF]:
    cv2.setNumThreads(1)
    copies = []
    for pattern in ("*yunet*.onnx", "*sface*.onnx"):
        copies.append(scratch / f"{multiprocessing.current_process().pid}{pattern.replace('*', '')}")
        copies[-1].write_bytes(with_one_input(next(peers.glob(pattern)).read_bytes()))
    return cv2.FaceDetectorYN.create(str(copies[0]), "", (320, 320), 0.6), cv2.FaceRecognizerSF.create(
        str(copies[1]), ""
    )


def embed(peers: Path, scratch: Path, path: Path) -> np.ndarray | None:
    finder, recogniser = _models(peers, scratch)
    image = cv2.imread(str(path))
    factor = min(1, 320 / max(image.shape))
    small = cv2.resize(image, None, fx=factor, fy=factor)
    finder.setInputSize(small.shape[1::-1])
    faces = finder.detect(small)[1]
    return None if faces is None else recogniser.feature(recogniser.alignCrop(image, faces[0] / factor))


def rate(peers: Path, scratch: Path, paths: list[Path]) -> float:
    """Photos a second, with the models already loaded and nothing stored."""
    with multiprocessing.get_context("spawn").Pool(WORKERS, embed, (peers, scratch, paths[0])) as pool:
        pool.map(partial(embed, peers, scratch), paths[:40], 4)
        started = time.perf_counter()
        pool.map(partial(embed, peers, scratch), paths, 16)
        return len(paths) / (time.perf_counter() - started)
