"""The commands for cases, review, reports and the audit log."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from forensic_sketch.cli.options import Folder, Json, SearchId, Tone, opened
from forensic_sketch.cli.output import emit, progress, say, show, table
from forensic_sketch.cli.searching import print_search

app = typer.Typer()
case = typer.Typer(help="Open, find and show cases.", no_args_is_help=True)
review = typer.Typer(help="Show a saved search, and record decisions on it.", no_args_is_help=True)
app.add_typer(case, name="case")
app.add_typer(review, name="review")
Day = Annotated[datetime | None, Option(formats=["%Y-%m-%d"])]


@case.command("set")
def set_case(
    number: str,
    examiner: str | None = None,
    reason: str | None = None,
    hold: Annotated[bool | None, Option("--hold/--release", help="A legal hold blocks removals.")] = None,
    folder: Folder = None,
    as_json: Json = False,
) -> None:
    """Open a case, or change it."""
    with opened(folder) as workspace:
        saved = workspace.cases.save(number, examiner, reason, hold)
    emit(saved) if as_json else show(f"Case {saved.number} was saved{', on legal hold' * saved.hold}.")


@case.command("list")
def list_cases(text: Annotated[str, Argument()] = "", folder: Folder = None, as_json: Json = False) -> None:
    """List the cases whose number, examiner or reason contains TEXT."""
    with opened(folder, must_exist=True) as workspace:
        cases = workspace.cases.find(text)
    emit(cases) if as_json else table(
        ("Case", "Examiner", "Hold", "Reason"), ((c.number, c.examiner, "yes" * c.hold, c.reason) for c in cases)
    )


@case.command("show")
def show_case(number: Annotated[str | None, Argument()] = None, folder: Folder = None, as_json: Json = False) -> None:
    """List a case's searches, or with no number the quick searches."""
    with opened(folder, must_exist=True) as workspace:
        rows = [(s.id, s.time, s.user, s.title, s.outcome) for s in workspace.cases.searches(number)]
    header = ("search_id", "time", "user", "sketch", "outcome")
    emit([dict(zip(header, row, strict=True)) for row in rows]) if as_json else table(header, rows)


@review.command("show")
def show_search(search: SearchId, folder: Folder = None, as_json: Json = False) -> None:
    """Print a search as it was saved, with its decisions."""
    with opened(folder, must_exist=True) as workspace:
        saved = workspace.cases.search(search)
    print_search(saved.title, saved, as_json)


@review.command()
def decide(
    search: SearchId,
    rank: int,
    verdict: Annotated[str | None, Argument(help="lead, excluded or none.")] = None,
    note: str | None = None,
    folder: Folder = None,
) -> None:
    """Record a verdict or a note on the candidate at RANK."""
    with opened(folder, must_exist=True) as workspace:
        show(f"Search {search}: {workspace.cases.decide(search, rank, verdict, note).outcome}.")


@review.command()
def conclude(search: SearchId, note: str = "", folder: Folder = None) -> None:
    """Close the review. With no possible lead, the result is "No lead"."""
    with opened(folder, must_exist=True) as workspace:
        show(f"Search {search}: {workspace.cases.conclude(search, note).outcome}.")


@review.command()
def rerun(search: SearchId, folder: Folder = None, as_json: Json = False) -> None:
    """Make a new search with the same sketches and settings, and mark who is new."""
    with opened(folder, must_exist=True) as workspace, progress() as watch:
        again = workspace.rerun(search, watch)
    print_search(again.title, again, as_json)


@app.command()
def report(
    search: SearchId,
    out: Annotated[Path, Option(metavar="FILE", help="Ends with .pdf or .csv.")],
    tone: Tone = "grey",
    folder: Folder = None,
    as_json: Json = False,
) -> None:
    """Write a search's report."""
    with opened(folder, must_exist=True) as workspace:
        head = workspace.exports.report(search, out, tone)
    emit({"file": out, "head": head}) if as_json else show(f"{out} was written. Audit head: {head}")


@app.command()
def audit(
    action: Annotated[str, Option(help="Only this kind of entry, such as search or removal.")] = "",
    text: Annotated[str, Option(help="Only entries whose user or details contain this.")] = "",
    since: Day = None,
    until: Day = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Export as CSV.")] = None,
    folder: Folder = None,
    as_json: Json = False,
) -> None:
    """Show or export the audit log."""
    with opened(folder, must_exist=True) as workspace:
        entries = workspace.cases.log(action, text, since and since.date(), until and until.date())
        if out:
            workspace.cases.export_log(entries, out)
            say(f"{len(entries):,} entries were written to {out}.")
    if as_json:
        emit(entries)
    elif not out:
        table(
            ("Entry", "Time", "User", "Action", "Search", "Details"),
            ((e.number, e.time, e.user, e.action, e.search or "", e.description) for e in entries),
        )
