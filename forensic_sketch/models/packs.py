"""The optional downloads: what each is for, where it is published, and the hash that it must have."""

import shutil
import urllib.request
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path

from forensic_sketch.errors import SketchError
from forensic_sketch.models.folder import WEIGHTS, sha256_of
from forensic_sketch.progress import Job, Stopwatch

RECOGNISER = "recogniser.onnx"


@dataclass(frozen=True)
class Source:
    """One file of a pack. Its SHA-256 starts with one of `hashes`."""

    url: str
    stored_as: str
    hashes: tuple[str, ...]


@dataclass(frozen=True)
class Pack:
    kind: str
    licence: str
    purpose: str
    sources: tuple[Source, ...]
    # A checkpoint from a folder may have been saved again, so it is checked by loading it, not by its hash.
    any_checkpoint: bool = False


def _trunk(repository: str, licence: str, purpose: str, sha256: str) -> Pack:
    url = f"https://huggingface.co/timm/{repository}/resolve/main/model.safetensors"
    return Pack("trunk", licence, purpose, (Source(url, WEIGHTS, (sha256,)),))


def _checkpoint(url: str) -> Source:
    """Torch's convention puts the start of a file's hash in its name."""
    name = url.rsplit("/", 1)[1]
    return Source(url, f"checkpoints/{name}", (name.split("-")[1].split(".")[0],))


PACKS = {
    "sface": Pack(
        "recogniser",
        "Apache-2.0",
        "A recogniser fused with the matcher. Finds other photos of a person more often. Imports take twice as long.",
        (
            Source(
                "https://huggingface.co/opencv/face_recognition_sface/resolve/main/face_recognition_sface_2021dec.onnx",
                RECOGNISER,
                (
                    "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
                    "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",  # the int8bq file
                ),
            ),
        ),
    ),
    "fan": Pack(
        "finder",
        "BSD-3-Clause",
        "face-alignment's S3FD and FAN, tried on sketches in which the built-in finder sees no face.",
        (
            _checkpoint("https://www.adrianbulat.com/downloads/python-fan/s3fd-619a316812.pth"),
            _checkpoint("https://www.adrianbulat.com/downloads/python-fan/2DFAN4-11f355bf06.pth.tar"),
        ),
        any_checkpoint=True,
    ),
    "vgg19": Pack(
        "trunk",
        "BSD-3-Clause",
        "The perceptual loss of the generator's paper recipe.",
        (_checkpoint("https://download.pytorch.org/models/vgg19-dcbb9e9d.pth"),),
        any_checkpoint=True,
    ),
    "resnet18": _trunk(
        "resnet18.tv_in1k",
        "BSD-3-Clause",
        "For training either model from the start.",
        "694f673df6520a3158624e8a89af086f59923ee4cd7436fe5bc3bc71d295ad81",
    ),
    "resnet34": _trunk(
        "resnet34.a1_in1k",
        "Apache-2.0",
        "The trunk of the matcher's paper recipe.",
        "829a220f9529d2b1ffdc8719d3273463001e0daf411eaf1916865d9db62c0ed2",
    ),
    "resnet50": _trunk(
        "resnet50.a1_in1k",
        "Apache-2.0",
        "The face-part loss of the generator's paper recipe.",
        "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
    ),
}


def download(name: str, target: Path) -> Job[None]:
    """The product's only use of the network."""
    for source in PACKS[name].sources:
        path = target / source.stored_as
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            try:
                with urllib.request.urlopen(source.url, timeout=60) as reply:
                    watch = Stopwatch(f"Downloading {name}, in kB", (reply.length or 0) // 1000)
                    while chunk := reply.read(1 << 20):
                        file.write(chunk)
                        yield watch.at(file.tell() // 1000)
            except (OSError, HTTPException) as error:
                raise SketchError(
                    f"{name} could not be downloaded ({error}). Fetch {source.url} on another computer, "
                    "and install it from a folder."
                ) from error
        if not sha256_of(path).startswith(source.hashes):
            raise SketchError(f"The download of {name} was cut short or altered, so it was not installed.")


def copy_from(name: str, folder: Path, target: Path) -> None:
    pack = PACKS[name]
    for source in pack.sources:
        published = Path(source.url.rsplit("/", 1)[1])
        offered = [path for path in sorted(folder.rglob(f"*{published.suffix}")) if path.is_file()]
        right = (
            path
            for path in offered
            if (pack.any_checkpoint and path.name == published.name) or sha256_of(path).startswith(source.hashes)
        )
        if (found := next(right, None)) is None:
            cause = "what it holds is another file, or was cut short or altered" if offered else "it has no such file"
            raise SketchError(f"{name} needs {published}, which is not in {folder}: {cause}.")
        (target / source.stored_as).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(found, target / source.stored_as)
