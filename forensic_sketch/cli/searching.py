"""The commands that take a sketch."""

from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from forensic_sketch.cli.options import Folder, Json, Tone, opened
from forensic_sketch.cli.output import emit, progress, say, show, table
from forensic_sketch.errors import NoFaceError, SketchError
from forensic_sketch.parallel import ordered_map

if TYPE_CHECKING:
    from forensic_sketch.cases.search import Search
    from forensic_sketch.faces.sketch import Sketch
    from forensic_sketch.toolkit import Toolkit

app = typer.Typer()
Sketches = Annotated[list[str], Argument(metavar="SKETCH...")]


@app.command()
def window(sketch: Annotated[Path | None, Argument()] = None, folder: Folder = None) -> None:
    """Open the window, and search with SKETCH if one is given."""
    from forensic_sketch.gui.app import run

    run(folder, sketch)


@app.command()
def demo(
    no_window: Annotated[bool, Option("--no-window", help="Print the candidates.")] = False,
    as_json: Json = False,
) -> None:
    """Search a gallery of made-up faces, in a workspace of its own."""
    if not (no_window or as_json):
        from forensic_sketch.gui.app import run

        return run(None, None, with_demo=True)
    from forensic_sketch import demo

    say(demo.NOTICE)
    with progress() as watch, demo.open_demo(watch) as workspace:
        print_search(str(demo.sketches()[0]), workspace.search(demo.sketches()[0], top=10), as_json)


@app.command()
def search(
    sketches: Sketches,
    top: Annotated[int, Option(min=1, help="How many people to list.")] = 50,
    case: Annotated[str | None, Option(metavar="ID", help="The case, which is created on first use.")] = None,
    where: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="Repeat it for more. VALUE may be LOW..HIGH.")
    ] = None,
    incident_date: Annotated[datetime | None, Option(formats=["%Y-%m-%d"], help="The day for 'age' filters.")] = None,
    drop_unknown: Annotated[bool, Option("--drop-unknown", help="Leave out people with an unknown value.")] = False,
    together: Annotated[bool, Option("--together", help="The sketches are of one suspect: search once.")] = False,
    face: Annotated[
        int | None, Option(min=1, help="Which face, where there are several. Default: the main one.")
    ] = None,
    page: Annotated[int | None, Option(min=1, help="Which page. Default: the first with a face.")] = None,
    folder: Folder = None,
    as_json: Json = False,
) -> None:
    """Rank the gallery's people for each sketch, and save the search."""
    from forensic_sketch.gallery.filters import Filters

    filters = Filters(tuple(where or ()), incident_date and incident_date.date(), not drop_unknown)
    try:
        filters.by_field()
    except SketchError as error:
        raise typer.BadParameter(str(error)) from error
    failed = False
    with opened(folder) as workspace:
        for group in [sketches] if together else [[sketch] for sketch in sketches]:
            try:
                faces = [_open(workspace.models.toolkit, name, face, page) for name in group]
                with progress() as watch:
                    result = workspace.search(faces, top, case, filters, watch)
                print_search(group[0], result, as_json)
            except SketchError as error:
                failed = _report({"sketch": group[0]}, error, as_json)
    raise typer.Exit(failed)


@app.command()
def landmarks(
    images: Annotated[list[str], Argument(metavar="IMAGE...")], folder: Folder = None, as_json: Json = False
) -> None:
    """Find the faces in each image, the main one first, with their 68 landmarks."""
    from forensic_sketch.toolkit import Choice, Toolkit

    toolkit, failed = Toolkit(Choice()), False
    if folder:  # It may have chosen the `fan` pack.
        with opened(folder) as workspace:
            toolkit = workspace.models.toolkit
    for image in images:
        try:
            found = toolkit.faces(image)
        except SketchError as error:
            failed = _report(
                {"image": image} | ({"faces": []} if isinstance(error, NoFaceError) else {}), error, as_json
            )
            continue
        faces = [
            {"box": [round(edge, 2) for edge in f.box], "score": round(f.score, 3), "points": f.points.round(2)}
            for f in found.faces
        ]
        if as_json:
            emit({"image": image, "page": found.number + 1, "faces": faces})
        else:
            show(
                "\n".join(
                    f"{image}: face {n}, box {face['box']}, score {face['score']}" for n, face in enumerate(faces, 1)
                )
            )
    raise typer.Exit(failed)


@app.command()
def synthesize(
    sketches: Sketches,
    out: Annotated[Path, Option(metavar="DIR", help="Each photo is saved here as <stem>.png.")],
    tone: Tone = "grey",
    heatmap: Annotated[bool, Option("--heatmap", help="Also save <stem>-heatmap.png.")] = False,
    no_caption: Annotated[bool, Option("--no-caption", help="Only the photo, in the sketch's frame and size.")] = False,
    model: Annotated[Path | None, Option(metavar="DIR", help="A trained generator's folder.")] = None,
    reverse: Annotated[bool, Option("--reverse", help="Photo to sketch, with a model that can.")] = False,
    folder: Folder = None,
    as_json: Json = False,
) -> None:
    """Make a synthetic photo from each sketch."""
    from forensic_sketch.models.folder import ModelFolder
    from forensic_sketch.synthesis import export
    from forensic_sketch.synthesis.generator import Generator, Synthesis

    failed, stems = False, Counter[str]()
    with opened(folder) as workspace:
        toolkit = workspace.models.toolkit
        generator = Generator(ModelFolder(model)) if model else toolkit.generator
        generator = generator.reversed() if reverse else generator
        if tone not in generator.tones:
            raise typer.BadParameter(f"Choose from: {', '.join(generator.tones)}.", param_hint="--tone")

        def attempt(name: str) -> tuple[Synthesis, tuple[int, int], int] | SketchError:
            """The sketch's own pixels are not kept, since many results may wait."""
            try:
                sketch = toolkit.open_sketch(name)
                return generator.synthesize(sketch.aligned, tone), sketch.page.size, len(sketch.page.faces)
            except SketchError as error:
                return error

        # Several at once, so that a GPU gets them in batches.
        for name, outcome in zip(sketches, ordered_map(attempt, sketches), strict=True):
            try:
                if isinstance(outcome, SketchError):
                    raise outcome
                (made, size, faces), stem = outcome, Path(name).stem
                _mention_others(name, faces)
                stems[stem.casefold()] += 1
                if (count := stems[stem.casefold()]) > 1:
                    stem = f"{stem} ({count})"
                photo = export.in_sketch_frame(made, size) if no_caption else export.captioned(made)
                pictures = {out / f"{stem}.png": photo}
                if heatmap:
                    pictures[out / f"{stem}-heatmap.png"] = export.captioned_heatmap(made)
                for path, pixels in pictures.items():
                    workspace.exports.picture(pixels, path)
            except SketchError as error:
                failed = _report({"sketch": name}, error, as_json)
                continue
            if as_json:
                emit({"sketch": name, "files": list(pictures), "device": made.device})
            else:
                show(f"{', '.join(map(str, pictures))} (made on the {made.device})")
    raise typer.Exit(failed)


def print_search(name: str, search: "Search", as_json: bool) -> None:
    from forensic_sketch.cases.search import LEAD_NOTICE

    if not search.candidates:
        say("Nobody passes the filters." if search.people else "The gallery is empty. Import photos first.")
    if as_json:
        about = {"outcome": search.outcome, "people": search.people, "eligible": search.eligible, "notice": LEAD_NOTICE}
        return emit({"sketch": name, "search_id": search.id, "candidates": search.candidates, **about})
    show(f"Search {search.id}, {name}: {search.eligible:,} of {search.people:,} people searched. {LEAD_NOTICE}")
    rows = (
        (
            c.rank,
            f"{c.score:.3f}",
            c.person,
            c.photo or "",
            ", ".join(filter(None, (c.verdict.words, c.remarks, c.note))),
        )
        for c in search.candidates
    )
    table(("Rank", "Score", "Person", "Photo", ""), rows)


def _open(toolkit: "Toolkit", name: str, face: int | None, page: int | None) -> "Sketch":
    sketch = toolkit.open_sketch(name, (face or 1) - 1, page and page - 1)
    if face is None:
        _mention_others(name, len(sketch.page.faces))
    return sketch


def _mention_others(name: str, faces: int) -> None:
    if faces > 1:
        say(f"{name} has {faces} faces. The main one was used.")


def _report(about: dict[str, Any], error: SketchError, as_json: bool) -> bool:
    say(str(error))
    if as_json:
        emit(about | {"error": str(error)})
    return True
