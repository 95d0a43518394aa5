"""The list of third-party licences, made from the files that are shipped. Making it is also the licence check."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from components import Component, owners

_REVIEWED = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_LIBRARY = re.compile(r"lib.*\.so(\..*)?|.*\.dll", re.IGNORECASE)
_COPYLEFT = re.compile(r"(?<!L)GPL|(?<!Lesser )(?<!Library )General Public|nonfree", re.IGNORECASE)
_HEADING = """Third-party software in Forensic Sketch

The libraries under the LGPL are unmodified, separate files in this folder, and may be replaced. Each component's
source is published under its name and version by its makers, on PyPI or conda-forge; Qt's is at download.qt.io.
The models' terms are in manual/docs/model-card.md.
"""


class LicenceError(Exception):
    """Something would be shipped that may not be, or whose licence is unknown."""


def is_allowed(licence: str) -> bool:
    """False for no licence, and for the GPL or AGPL with neither a choice of another nor a reviewed exception."""
    # Brackets are settled from the inside out.
    while inner := re.search(r"\(([^()]*)\)", licence):
        licence = licence.replace(inner[0], "free" if is_allowed(inner[1]) else "GPL")
    return any(all(map(_is_allowed_alone, choice.split(" AND "))) for choice in licence.split(" OR "))


def _is_allowed_alone(term: str) -> bool:
    name, _, exception = term.strip().partition(" WITH ")
    return bool(name) and (not _COPYLEFT.search(name) or exception in _REVIEWED["exceptions"])


def notice(sources: Iterable[Path], prefix: Path) -> str:
    """The notice for these files of the environment in `prefix`. Raises `LicenceError` with every objection."""
    components = sorted(_components(sources, prefix), key=lambda component: (component.name.lower(), component))
    if refused := [component for component in components if not is_allowed(component.licence)]:
        lines = (f"{component.name}: {component.licence or 'no known licence'}" for component in refused)
        raise LicenceError("\n".join(["These may not be shipped. Leave them out, or see licences.toml.", *lines]))
    listing = [f"{each.name} {each.version}: {each.licence}" for each in components]
    texts: dict[str, str] = defaultdict(str)
    for component in components:
        for path in component.texts:
            texts[path.read_text("utf-8", "replace").strip()] += f"{component.name}: {path.name}\n"
    return "\n".join([_HEADING, *listing, *(f"\n{'=' * 79}\n{whose}\n{text}" for text, whose in texts.items())]) + "\n"


def _components(sources: Iterable[Path], prefix: Path) -> set[Component]:
    owned, found = owners(prefix), set()
    for path in map(Path.resolve, sources):
        is_library = _LIBRARY.fullmatch(path.name)
        if not (owner := owned.get(path)):
            # What else lies outside the environment is the project's own, or was made by PyInstaller.
            if is_library or path.is_relative_to(prefix.resolve()):
                found.add(Component(str(path), "", ""))
        elif owner.name != "forensic-sketch":
            found.add(replace(owner, licence=_REVIEWED["packages"].get(owner.name, owner.licence)))
            if owner.is_wheel and is_library and not _matches(path, _REVIEWED["own"]):
                found.add(_carried(path, owner))
    inside = {name for component in found for name in _REVIEWED["compiled-in"].get(component.name, [])}
    return found | {component for component in set(owned.values()) if component.name in inside}


def _carried(path: Path, wheel: Component) -> Component:
    """A wheel's metadata says nothing of the libraries that it carries."""
    for name, library in _REVIEWED["libraries"].items():
        if _matches(path, library["files"]):
            # FFmpeg's licence depends on how it was configured, and each of its libraries states it.
            stated = re.search(rb"lib\w+ license: ([ -~]+)", path.read_bytes()) if name == "FFmpeg" else None
            licence = stated[1].decode() if stated else library["licence"]
            return Component(name, f"in {wheel.name} {wheel.version}", licence)
    return Component(path.name, f"in {wheel.name}", "")


def _matches(path: Path, patterns: list[str]) -> bool:
    name = path.with_name(path.name.removeprefix("lib"))
    return any(map(name.match, patterns))
