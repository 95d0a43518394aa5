"""Every feature through the window, the command line and Python, on a small input and a large one."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import inputs
from figures import duration, print_table, seconds

from forensic_sketch import Workspace
from forensic_sketch.gallery import files
from forensic_sketch.models.library import BUILT_IN

Jobs = dict[str, Callable[[], object]]
_STEPS, _BATCH = 2, 4


@dataclass(frozen=True)
class Inputs:
    workspace: Path
    sketch: Path
    top: int
    batch: list[Path]
    photos: Path
    table: Path
    solved: Path
    person: str

    def beside(self, name: str) -> Path:
        return self.workspace.with_name(f"{self.workspace.name} {name}")


def command(folder: Path, *arguments: object) -> None:
    words = [sys.executable, "-m", "forensic_sketch", *map(str, arguments), "--workspace", folder]
    if (result := subprocess.run(words, capture_output=True, text=True, stdin=subprocess.DEVNULL)).returncode:
        raise RuntimeError(result.stderr)


def timed(jobs: Jobs) -> dict[str, str]:
    return {name: duration(seconds(job)) for name, job in jobs.items()}


def in_python(given: Inputs) -> dict[str, str]:
    with Workspace(given.workspace) as workspace:
        workspace.warm_up()
        gallery = workspace.gallery
        return timed(
            {
                "Landmarks": lambda: workspace.open_sketch(given.sketch),
                "Search": lambda: workspace.search(given.sketch, given.top),
                "Synthesis": lambda: workspace.synthesize(given.sketch),
                "A decision": lambda: workspace.cases.decide(1, 1, "lead"),
                "PDF report": lambda: workspace.exports.report(1, given.beside("report.pdf")),
                "A batch of searches": lambda: [workspace.search(sketch) for sketch in given.batch],
                "Import": lambda: workspace.import_photos(given.photos),
                "Metadata": lambda: gallery.apply_metadata(gallery.match_metadata(given.table)),
                "Finding a person": lambda: gallery.people(given.person),
                "Removal": lambda: workspace.remove(given.person),
                "`verify`": workspace.verify,
                "Backup": lambda: workspace.back_up(given.beside("backup.zip")),
                "Restoring": lambda: Workspace.restore(given.beside("backup.zip"), given.beside("restored")).close(),
                "Evaluation": lambda: workspace.evaluate(given.solved),
            }
        )


def on_the_command_line(given: Inputs) -> dict[str, str]:
    run = partial(partial, command, given.workspace)
    training = ("--out", given.beside("model"), "--steps", _STEPS, "--batch", _BATCH)
    return timed(
        {
            "Landmarks": run("landmarks", given.sketch),
            "Search": run("search", given.sketch, "--top", given.top),
            "Synthesis": run("synthesize", given.sketch, "--out", given.beside("made")),
            "A decision": run("review", "decide", 1, 1, "lead"),
            "PDF report": run("report", 1, "--out", given.beside("report.pdf")),
            "A batch of searches": run("search", *given.batch),
            "Import": run("import", given.photos),
            "Metadata": run("gallery", "metadata", given.table),
            "Finding a person": run("gallery", "list", given.person),
            "Removal": run("remove", given.person),
            "`verify`": run("verify"),
            "Backup": run("backup", given.beside("backup.zip")),
            "Restoring": partial(command, given.beside("restored"), "restore", given.beside("backup.zip")),
            "Evaluation": run("evaluate", given.solved),
            "Training": run("train", "matcher", given.solved, *training),
        }
    )


def in_the_window(given: Inputs) -> dict[str, str]:
    from driver import Driver

    driver = Driver(given.workspace)
    driver.settle()
    search, tabs = driver.search, driver.tabs
    search.bar.top.setValue(given.top)
    # One drop does three things, which are each timed from it.
    shown = seconds(lambda: (driver.drop(given.sketch), driver.until(lambda: search.sketches)))
    driver.settle()
    listed = driver.drop_to_candidates(given.sketch)
    made = listed + seconds(lambda: driver.until(lambda: search.view.synthesis.made))
    driver.settle()
    search.review.step(1)
    driver.settle()
    rows = {"Landmarks": duration(shown), "Search": duration(listed), "Synthesis": duration(made)}

    def drop(path: Path, tab: str) -> None:
        tabs.go_to(tab)
        driver.drop(path)
        driver.settle()

    def train() -> None:
        drop(given.solved, "Training")
        tab = tabs.go_to("Training")
        tab.setup.kind.setCurrentIndex(tab.setup.kind.findData("matcher"))
        tab.setup.batch.setValue(_BATCH)
        tab.setup.steps.setValue(_STEPS)
        driver.click("Start training")
        driver.longest_stall()
        driver.until(lambda: tab.trainer.run is None)
        driver.settle()

    def restore() -> None:
        driver.window.restore_from(given.beside("backup.zip"), given.beside("restored"))
        driver.until(lambda: driver.window.tabs is not tabs)

    rows |= timed(
        {
            "A decision": lambda: driver.click("Possible lead (L)"),
            "PDF report": lambda: (driver.click("PDF report…"), driver.save_as(given.beside("report.pdf"))),
            "Import": lambda: drop(given.photos, "Gallery"),
            "Metadata": lambda: (drop(given.table, "Gallery"), driver.click("Apply")),
            "Finding a person": lambda: (tabs.go_to("Gallery").people.wanted.setText(given.person), driver.settle()),
            "Removal": lambda: [driver.click(text) for text in ("Remove…", "Erase", "Close")],
            "`verify`": lambda: (tabs.go_to("Audit"), driver.click("Verify the workspace")),
            "Backup": lambda: (driver.window.back_up(tabs), driver.save_as(given.beside("backup.zip"))),
            "Evaluation": lambda: drop(given.solved, "Evaluate"),
            "Training": train,
        }
    )
    rows |= {"Longest stall, training": duration(driver.longest_stall()), "Restoring": duration(seconds(restore))}
    driver.close()
    return rows


def _inputs(data: Path, real: Path, scratch: Path) -> dict[str, Inputs]:
    cuhk, made = data / "cuhk" / "test", {}
    sketches = sorted((cuhk / "sketch").iterdir())
    for side in ("sketch", "photo"):
        (scratch / "solved" / side).mkdir(parents=True)
        for path in sorted((cuhk / side).iterdir())[:8]:
            shutil.copy(path, scratch / "solved" / side)
    with Workspace(scratch / "small") as workspace:
        workspace.models.use(BUILT_IN, "recogniser")
        workspace.import_photos(cuhk / "photo")
    for name, folder, sketch, top, batch, size, count, solved in (
        ("small", workspace.folder, sketches[0], 10, 2, None, 10, scratch / "solved"),
        ("large", real, inputs.scan(sketches[1], scratch / "scan.jpg"), 200, 20, inputs.MEGAPIXELS_2, 100, cuhk),
    ):
        with Workspace(folder) as workspace, workspace._database.reading() as sql:
            table, person = inputs.table(scratch / f"{name}.csv", files.held(sql)), workspace.gallery.person(1).label
        photos = inputs.photos(data, scratch / f"{name} photos", size, count)
        made[name] = Inputs(folder, sketch, top, sketches[:batch], photos, table, solved, person)
    return made


def report(data: Path, real: Path, scratch: Path) -> None:
    """`real` is the large workspace. Each front end gets a copy."""
    sizes, columns = _inputs(data, real, scratch), {}
    for front, run in (("Window", in_the_window), ("Command line", on_the_command_line), ("Python", in_python)):
        for size, given in sizes.items():
            copy = shutil.copytree(given.workspace, scratch / f"{front} {size}" / "workspace")
            columns[f"{front}, {size}"] = run(replace(given, workspace=copy))
            shutil.rmtree(copy.parent)
    print_table("Every feature", "", columns)
