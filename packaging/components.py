"""Who owns each file of an environment: a wheel or a conda package."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.metadata import Distribution, distributions
from pathlib import Path

_NOTICE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)


@dataclass(frozen=True, order=True)
class Component:
    name: str
    version: str
    licence: str
    texts: tuple[Path, ...] = ()
    is_wheel: bool = False


def owners(prefix: Path) -> dict[Path, Component]:
    """Wheels come last, because they are installed over conda's packages."""
    packages = (*_conda_packages(prefix), *_wheels(prefix))
    return {path.resolve(): component for component, paths in packages for path in paths if not path.is_symlink()}


def _conda_packages(prefix: Path) -> Iterator[tuple[Component, Iterable[Path]]]:
    for path in prefix.glob("conda-meta/*.json"):
        record = json.loads(path.read_bytes())
        files = [prefix / name for name in record["files"]]
        # GCC's packages install their licence, where the others leave it in the package cache.
        texts = [*Path(record["extracted_package_dir"]).glob("info/licenses/**/*")]
        texts += [file for file in files if file.is_relative_to(prefix / "share" / "licenses")]
        yield Component(record["name"], record["version"], record.get("license", ""), _existing(texts)), files


def _wheels(prefix: Path) -> Iterator[tuple[Component, Iterable[Path]]]:
    folders = [*prefix.glob("lib/python*/site-packages"), prefix / "Lib" / "site-packages"]
    for wheel in distributions(path=[str(folder) for folder in {folder.resolve() for folder in folders}]):
        if (wheel.read_text("INSTALLER") or "conda").strip() != "conda":
            files = {name: Path(str(name.locate())) for name in wheel.files or []}
            texts = (path for name, path in files.items() if _NOTICE.search(str(name)) and ".py" not in name.suffix)
            yield Component(wheel.name, wheel.version, _declared(wheel), _existing(texts), True), files.values()


def _declared(wheel: Distribution) -> str:
    """The SPDX expression if there is one, then a short free text, then the classifiers."""
    fields = wheel.metadata.json
    if expression := fields.get("license_expression"):
        return str(expression)
    classifiers = [line.split(" :: ")[-1] for line in fields.get("classifier", []) if line.startswith("License ::")]
    text = str(fields.get("license", "")).strip()
    return text if 0 < len(text) < 60 and text != "UNKNOWN" else " AND ".join(classifiers)


def _existing(paths: Iterable[Path]) -> tuple[Path, ...]:
    return tuple(sorted(path for path in paths if path.is_file()))
