"""The analyst's first hour in the window, by keyboard and mouse. Each step leaves a screenshot."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from analyst import Analyst, expect, wait_for
from screen import Screen

_TITLE = "workspace - Forensic Sketch"


def use(analyst: Analyst, screen: Screen) -> Iterator[str]:
    with _window(analyst, screen) as seconds:
        screen.find("The gallery is empty")
        screen.save("1-first-start")
        yield f"the window opens, in {seconds:.1f} s"
        yield from _search(analyst, screen)
        yield from _train(screen)
        if (analyst.home / "drive").exists():
            yield from _install_sface(screen)
        yield from _visit_the_other_tabs(screen)
    # What the menu entry runs for "open with".
    with _window(analyst, screen, "window", "témoin.png") as seconds:
        screen.find("Made on the")
        screen.save("open-with")
    yield f"the window opens on a sketch, in {seconds:.1f} s"


@contextmanager
def _window(analyst: Analyst, screen: Screen, *arguments: str) -> Iterator[float]:
    """Gives the seconds until the workspace was open."""
    began, process = time.monotonic(), analyst.start(*arguments)
    try:
        screen.focused(_TITLE)
        yield time.monotonic() - began
        screen.press("ctrl+q")
        expect(process.wait(60) == 0, "The window did not close cleanly.")
    finally:
        process.kill()


def _choose(screen: Screen, title: str, path: str, then: str = _TITLE) -> None:
    screen.focused(title)
    screen.press("ctrl+a")
    screen.enter(path)
    screen.focused(then)


def _search(analyst: Analyst, screen: Screen) -> Iterator[str]:
    screen.press("ctrl+i")
    _choose(screen, "Choose a folder of photos", "photos", then="Import photos")
    screen.find("demo-05.jpg")
    screen.save("2-import")
    screen.press("Return")
    screen.find("The import has ended")
    yield "import"

    screen.press("ctrl+o")
    _choose(screen, "Open a sketch", "sketch.png")
    screen.find("demo-03")
    screen.find("Made on the")
    screen.save("3-search")
    yield "search"

    screen.click("Export the picture")
    _choose(screen, "Export", "synthesized.png")
    wait_for((analyst.home / "synthesized.png").exists, "the synthesized photo")
    yield "synthesis"

    screen.press("ctrl+r")
    _choose(screen, "report", "report.pdf")
    screen.find("report.pdf was written")
    screen.save("4-report")
    yield "report"


def _train(screen: Screen) -> Iterator[str]:
    screen.press("ctrl+5")
    screen.click("Choose a folder")
    _choose(screen, "Choose the solved cases", "solved")
    screen.find("Choose another folder")
    screen.click("Steps", right_by=200)
    screen.press("ctrl+a", "3", "Tab", "ctrl+a", "4", "Tab")
    screen.save("5-training-setup")
    screen.click("Start training")
    screen.find("Step 3 of 3. The model's folder", 300)
    screen.save("6-trained")
    screen.click("Use this model")
    screen.find("This workspace now uses")
    yield "training in a worker process, and adopting its model"


def _install_sface(screen: Screen) -> Iterator[str]:
    screen.press("ctrl+7")
    screen.click("sface")
    screen.save("7-models")
    screen.click("Install from a folder")
    _choose(screen, "Choose the pack's folder", "drive")
    screen.find("sface is installed")
    screen.save("8-pack-installed")
    yield "installing sface from a folder"


def _visit_the_other_tabs(screen: Screen) -> Iterator[str]:
    for number, name, words in (
        (2, "gallery", "Add metadata"),
        (3, "cases", "New case"),
        (4, "audit", "Verify"),
        (6, "evaluate", "solved cases"),
        (7, "models", "Select a pack"),
    ):
        screen.press(f"ctrl+{number}")
        screen.find(words)
        screen.save(f"9-{name}")
    yield "the other tabs"
