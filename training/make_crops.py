"""Align the training sets as an import or a search would, into `WORK/crops`. The teacher says which face is meant."""

import numpy as np
from PIL import Image
from research import TRAINING_SETS, arguments, labelled

from forensic_sketch.faces.alignment import align, warp
from forensic_sketch.faces.builtin import BuiltinFinder
from forensic_sketch.train.crops import Crop, write_index


def main() -> None:
    args = arguments(__doc__).parse_args()
    folder = args.work / "crops"
    folder.mkdir(exist_ok=True)
    crops, finder = [], BuiltinFinder()
    for number, image in enumerate(labelled(args, *TRAINING_SETS)):
        pixels = np.asarray(Image.open(image.path).convert("RGB"))
        face = image.faces[0]
        source = image.file.split("/")[0]
        if source == "lfw" and np.linalg.norm(face.mean(0) - 125) > 40:
            continue  # The teacher found a bystander and missed the named person.
        found = finder.find(pixels, thorough=image.is_sketch)
        if not (same := [each for each in found if abs(each.points - face).mean() < each.eye_distance / 3]):
            continue
        aligned = align(pixels, same[0])
        name = f"{source}/{image.path.stem}"
        person = f"lfw/{image.path.parent.name}" if source == "lfw" else name
        crop = Crop(folder / f"{number}.jpg", name, person, image.is_sketch, aligned.points)
        Image.fromarray(aligned.image).save(crop.path, quality=92)
        if (mask := args.work / "masks" / f"{image.file}.png").exists():
            # The black frame marks all that lies outside the photo as background.
            framed = np.pad(np.asarray(Image.open(mask))[1:-1, 1:-1], 1)
            Image.fromarray(warp(framed, aligned.transform, aligned.image.shape[:2])).save(crop.mask_path)
        crops.append(crop)
    write_index(folder, crops)


if __name__ == "__main__":
    main()
