"""Attention as colour. Viridis is perceptually uniform, so equal steps of attention look equal."""

import cv2
import numpy as np


def colours(fractions: np.ndarray) -> np.ndarray:
    """RGB for values from 0 to 1."""
    return cv2.applyColorMap((fractions * 255).round().astype(np.uint8), cv2.COLORMAP_VIRIDIS)[..., ::-1].copy()


def overlaid(image: np.ndarray, attention: np.ndarray, opacity: float = 0.5) -> np.ndarray:
    """The map stretched over the image. Its colours run from the map's own least value to its greatest."""
    fractions = (attention - attention.min()) / max(float(np.ptp(attention)), 1e-9)
    heat = colours(cv2.resize(fractions, (image.shape[1], image.shape[0])))
    return cv2.addWeighted(image, 1 - opacity, heat, opacity, 0)
