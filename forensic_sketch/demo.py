"""The demonstration: a small gallery of made-up faces, in a workspace of its own."""

from pathlib import Path

from forensic_sketch.folders import DEMO, home
from forensic_sketch.progress import Watch
from forensic_sketch.workspace import Workspace

NOTICE = (
    "This is a demonstration with made-up faces, and sketches made from them by filters. It is no measure of accuracy."
)


def folder() -> Path:
    return home() / "demo"


def sketches() -> list[Path]:
    return sorted((DEMO / "sketches").glob("*.png"))


def open_demo(watch: Watch | None = None) -> Workspace:
    workspace = Workspace(folder())
    try:
        workspace.import_photos(DEMO / "gallery", DEMO / "metadata.csv", restore_removed=True, watch=watch)
    except BaseException:
        workspace.close()
        raise
    return workspace
