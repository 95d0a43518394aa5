"""An analyst's session in a large workspace. `scale.py` runs it in a process of its own, to have its memory apart.

Arguments: the workspace, a folder of photos to import, and sketches. It prints its figures as JSON.
"""

import json
import sys
from pathlib import Path

import numpy as np
import psutil
from driver import Driver
from figures import seconds
from growing import FILTERS


def searching(driver: Driver, sketches: list[Path]) -> float:
    return float(np.median([(driver.drop_to_candidates(sketch), driver.settle())[0] for sketch in sketches]))


def scrolling(driver: Driver) -> None:
    """Through the longest list while its faces load, and from candidate to candidate."""
    driver.search.bar.top.setValue(2000)
    driver.search.search()
    driver.until(lambda: driver.grid.count() > 50)
    bar = driver.grid.verticalScrollBar()
    for step in range(1, 101):
        bar.setValue(bar.maximum() * step // 100)
        driver.until(lambda: True)
    for _ in range(10):
        driver.search.review.step(1)
        driver.settle()
    driver.search.bar.top.setValue(50)


def browsing(driver: Driver) -> None:
    page = driver.tabs.go_to("Gallery").people
    driver.settle()
    for row in range(5):
        driver.click("Next")
        page.table.selectRow(row)
        driver.settle()
    for letter in "john s":
        page.wanted.insert(letter)
        for _ in range(20):
            driver.until(lambda: True)
    driver.settle()
    page.wanted.clear()
    driver.tabs.go_to("Audit")
    driver.settle()


def importing(driver: Driver, folder: Path, sketch: Path) -> None:
    """With a search in the middle."""
    before = driver.tabs.desk.totals.photos
    driver.tabs.go_to("Search")
    driver.drop(folder)
    driver.until(lambda: driver.tabs.desk.totals.photos > before)
    driver.drop_to_candidates(sketch)
    driver.settle()


def peak_memory() -> int:
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    # Linux's ru_maxrss would start from the parent's.
    return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])


def main(workspace: Path, photos: Path, *sketches: Path) -> None:
    driver = Driver(workspace)
    figures, stalls = {"loaded": seconds(driver.settle)}, {"loading": driver.longest_stall()}
    half = len(sketches) // 2
    figures["drop"] = searching(driver, list(sketches[:half]))
    driver.search.filters.set_filters(FILTERS[", filtered"])
    driver.settle()
    figures["drop, filtered"] = searching(driver, list(sketches[half:]))
    stalls["searching"] = driver.longest_stall()
    for name, work in (
        ("scrolling", lambda: scrolling(driver)),
        ("browsing", lambda: browsing(driver)),
        ("importing", lambda: importing(driver, photos, sketches[0])),
    ):
        work()
        stalls[name] = driver.longest_stall()
    driver.close()
    print(json.dumps(figures | {"stalls": stalls, "memory": peak_memory()}))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
