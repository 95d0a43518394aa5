"""Install a built package, and use it as an analyst would. A failed step ends the test with its cause."""

import argparse
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import commands
import window
from analyst import Analyst, expect
from debian import DebianRoot
from screen import virtual_screen
from windows import WindowsUser


def on_debian(package: Path, work: Path, sface: Path | None) -> Iterator[str]:
    root = DebianRoot(work, package)
    yield "a minimal Debian root"
    root.install()
    root.check_installation()
    yield "installation"
    with virtual_screen(work / "screenshots") as screen:
        analyst = root.analyst(screen.display)
        analyst.bring_files(sface)
        yield from window.use(analyst, screen)
        yield from _to_the_end(root, analyst)


def on_windows(installer: Path, work: Path, sface: Path | None) -> Iterator[str]:
    user = WindowsUser(work, installer)
    user.install()
    yield "installation"
    analyst = user.analyst()
    analyst.bring_files(sface)
    user.open_the_window(analyst)
    yield "the window opens"
    yield from _to_the_end(user, analyst)


def _to_the_end(system: DebianRoot | WindowsUser, analyst: Analyst) -> Iterator[str]:
    yield from commands.use(analyst)
    expect(not list(analyst.data.glob("logs/*")), f"An unforeseen error was logged in {analyst.data}.")
    before = analyst.digests()
    system.install()
    expect(analyst.digests() == before, "Upgrading changed the user's files.")
    analyst.run("verify")
    yield "upgrade"
    before = analyst.digests()
    system.remove()
    expect(analyst.digests() == before, "Removing changed the user's files.")
    yield "removal"


def main() -> None:
    parser = argparse.ArgumentParser(prog="smoke", description=__doc__)
    parser.add_argument("package", type=Path, help="a .deb, or on Windows a setup program")
    parser.add_argument("--work", type=Path, default=Path("build/smoke"), help="gets the root and the screenshots")
    parser.add_argument("--sface", type=Path, help="a folder with the sface pack, to install from the window")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    test, began = on_windows if sys.platform == "win32" else on_debian, time.monotonic()
    for step in test(options.package.resolve(), options.work.resolve(), options.sface):
        print(f"{time.monotonic() - began:4.0f} s  passed: {step}", flush=True)


main()
