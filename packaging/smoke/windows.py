"""A silent installation for the current user. Meant for a machine that is thrown away afterwards."""

import os
import shutil
import subprocess
from pathlib import Path

from analyst import Analyst, expect, wait_for

_SILENT = ["/VERYSILENT", "/SUPPRESSMSGBOXES", "/NORESTART"]


class WindowsUser:
    def __init__(self, work: Path, installer: Path) -> None:
        self._installer, self._application, self._home = installer, work / "application", work / "home"
        shutil.rmtree(self._home, ignore_errors=True)
        self._home.mkdir()

    def install(self) -> None:
        subprocess.check_call([self._installer, *_SILENT, "/CURRENTUSER", f"/DIR={self._application}"])

    def remove(self) -> None:
        subprocess.check_call([self._application / "unins000.exe", *_SILENT])
        # The uninstaller hands over to a copy of itself, and returns before that has ended.
        wait_for(lambda: not (self._application / "_internal").exists(), "the program to be removed")

    def analyst(self) -> Analyst:
        os.environ["FORENSIC_SKETCH_HOME"] = str(data := self._home / "data")
        return Analyst([self._application / "forensic-sketch.exe"], self._home, data, self._application)

    def open_the_window(self, analyst: Analyst) -> None:
        window = subprocess.Popen([self._application / "forensic-sketch-window.exe"], cwd=self._home)
        listing = ["tasklist", "/V", "/FO", "CSV", "/FI", f"PID eq {window.pid}"]
        try:
            wait_for(lambda: b"workspace - Forensic Sketch" in subprocess.check_output(listing), "the window")
            # Without /F, this asks the window to close.
            subprocess.check_call(["taskkill", "/PID", str(window.pid)])
            expect(window.wait(60) == 0, "The window did not close cleanly.")
        finally:
            window.kill()
        analyst.run("verify")
