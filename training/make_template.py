"""Compute `resources/template.json`: the mean near-frontal face, in the stored crop's pixels.

Workspaces hold crops that are aligned to this template, so a release never changes it.
"""

import json

import numpy as np
from research import RESOURCES, arguments, labelled

from forensic_sketch.faces.geometry import LEFT_EYE, MIRROR_ORDER, RIGHT_EYE, fit_similarity, moved

EYES = np.array([[99.5, 120.0], [155.5, 120.0]])


def main() -> None:
    args = arguments(__doc__).parse_args()
    shapes = []
    for image in labelled(args, "fs2k/train", "cuhk/train", "sfhq"):
        points = image.faces[0]
        eyes = np.stack([points[LEFT_EYE].mean(0), points[RIGHT_EYE].mean(0)])
        shape = moved(points, fit_similarity(eyes, EYES))
        if abs(shape[30, 0] - EYES[:, 0].mean()) < 3:
            shapes += [shape, shape[MIRROR_ORDER] * (-1, 1) + (EYES[:, 0].sum(), 0)]
    (RESOURCES / "template.json").write_text(json.dumps(np.mean(shapes, 0, float).round(2).tolist()) + "\n")


if __name__ == "__main__":
    main()
