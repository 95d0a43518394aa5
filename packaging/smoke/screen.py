"""A virtual screen, read with Tesseract and worked with xdotool. All of it runs outside the root under test."""

import os
import re
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from analyst import wait_for

_ZOOM = 2  # Tesseract misreads letters as small as a screen's.


class Screen:
    def __init__(self, display: str, pictures: Path) -> None:
        self.display, self._pictures = display, pictures
        self.environment = os.environ | {"DISPLAY": display, "OMP_THREAD_LIMIT": "1"}

    def focused(self, title: str) -> None:
        """Waits until the window with this in its title takes the keys."""
        wait_for(lambda: title.encode() in self._run("xdotool", "getactivewindow", "getwindowname"), f"'{title}'")

    def press(self, *keys: str) -> None:
        self._run("xdotool", "key", *keys)

    def enter(self, text: str) -> None:
        self._run("xdotool", "type", text)
        self.press("Return")

    def find(self, text: str, seconds: float = 90) -> tuple[int, int]:
        """Waits until these words are on the screen, and says where the first is."""
        return wait_for(lambda: self._place(text), f"'{text}' in {self._pictures / 'last.png'}", seconds)

    def click(self, text: str, right_by: int = 0) -> None:
        x, y = self.find(text)
        self._run("xdotool", "mousemove", str(x + right_by), str(y), "click", "1")

    def save(self, name: str) -> None:
        self._run("import", "-silent", "-window", "root", self._pictures / f"{name}.png")

    def _place(self, text: str) -> tuple[int, int] | None:
        self.save("last")
        large = self._run("convert", self._pictures / "last.png", "-resize", f"{100 * _ZOOM}%", "pgm:-")
        table = self._run("tesseract", "-", "-", "--psm", "11", "-c", "tessedit_do_invert=0", "tsv", given=large)
        rows = [row for line in table.decode().splitlines()[1:] if _letters((row := line.split("\t"))[11])]
        words = [_letters(row[11]) for row in rows]
        for start, row in enumerate(rows):
            if 0 <= "".join(words[start:]).find(_letters(text)) < len(words[start]):
                left, top, width, height = map(int, row[6:10])
                return (left + width // 2) // _ZOOM, (top + height // 2) // _ZOOM
        time.sleep(1)  # Reading takes a core, which the program may need.
        return None

    def _run(self, *command: str | Path, given: bytes = b"") -> bytes:
        return subprocess.run(command, input=given, env=self.environment, capture_output=True).stdout


def _letters(text: str) -> str:
    """Spaces and punctuation are too often misread."""
    return re.sub(r"[^A-Za-z0-9]", "", text)


@contextmanager
def virtual_screen(pictures: Path) -> Iterator[Screen]:
    shutil.rmtree(pictures, ignore_errors=True)
    pictures.mkdir()
    server = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x940x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(server, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as xvfb:
        try:
            assert xvfb.stdout
            screen = Screen(f":{int(xvfb.stdout.readline())}", pictures)
            # It ends with the screen.
            subprocess.Popen(["openbox"], env=screen.environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            yield screen
        finally:
            xvfb.terminate()
