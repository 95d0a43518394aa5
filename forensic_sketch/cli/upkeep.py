"""The commands that check, back up and restore a workspace."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from forensic_sketch.cli.options import Folder, Json, opened
from forensic_sketch.cli.output import done, emit, progress, say, show

app = typer.Typer()


@app.command()
def verify(
    head: Annotated[str | None, Option(metavar="HASH", help="An audit head from a report.")] = None,
    folder: Folder = None,
    as_json: Json = False,
) -> None:
    """Check the store and the audit chain. A stale index is rebuilt."""
    with opened(folder, must_exist=True) as workspace:
        result = workspace.verify(head)
    if as_json:
        emit({"ok": not result.problems, **vars(result)})
    (say if result.problems or as_json else show)(result.text)
    raise typer.Exit(bool(result.problems))


@app.command()
def backup(file: Path, folder: Folder = None, as_json: Json = False) -> None:
    """Copy the workspace, while it is in use, to one file."""
    with opened(folder, must_exist=True) as workspace, progress() as watch:
        workspace.back_up(file, watch)
    done(f"{file} was written. It holds personal data, and is not encrypted.", as_json)


@app.command()
def restore(file: Path, folder: Folder = None, as_json: Json = False) -> None:
    """Make a new workspace from a backup."""
    from forensic_sketch.workspace import Workspace

    with Workspace.restore(file, folder) as workspace:
        done(f"{workspace.folder} was restored, with {workspace.gallery.totals().people:,} people.", as_json)


@app.command()
def doctor(folder: Folder = None, as_json: Json = False) -> None:
    """Print versions, device, model hashes and workspace health, and run a self-test. No personal data is printed."""
    from forensic_sketch.doctor import examine

    findings = examine(folder)
    emit(findings) if as_json else show(findings.text)
    raise typer.Exit(not findings.healthy)
