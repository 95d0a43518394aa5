"""The analyst's work on the command line, in a workspace of its own."""

import json
from collections.abc import Iterator

from analyst import Analyst, expect


def use(analyst: Analyst) -> Iterator[str]:
    def run(line: str) -> str:
        return analyst.run(*line.split(), "--workspace", "enquêtes")

    def first_candidate(sketch: str) -> str:
        return str(json.loads(run(f"search {sketch} --json"))["candidates"][0]["person"])

    added = json.loads(run("import photos --metadata people.csv --json"))["added"]
    expect(added == len(list((analyst.home / "photos").iterdir())), f"Only {added} photos were imported.")
    expect(first_candidate("témoin.png") == "Demo 02", "The sketch did not find its person.")
    run("synthesize témoin.png --out made --heatmap")
    expect((analyst.home / "made" / "témoin.png").exists(), "No photo was synthesized.")
    run("report 1 --out search.pdf")
    expect(first_candidate("search.pdf --page 1 --face 1") == "Demo 02", "The report's sketch cannot be read back.")
    yield "import, search, synthesize and report on the command line"

    for kind in ("matcher", "generator"):
        run(f"train {kind} solved --out {kind} --steps 2 --batch 2")
        analyst.run("models", "install", f"own-{kind}", "--from", kind)
        run(f"models use own-{kind}")
    expect(first_candidate("témoin.png") == "Demo 02", "The trained matcher did not find the person.")
    run("evaluate solved --synthesis --plot curve.png")
    yield "train, install, use and evaluate both models"

    findings = json.loads(analyst.run("doctor", "--json"))["lines"]
    expect(tuple(map(int, findings["SQLite"].split("."))) >= (3, 51, 3), "SQLite has the WAL-reset fault.")
    yield f"doctor: torch {findings['torch']}, SQLite {findings['SQLite']}, self-test {findings['Self-test']}"
