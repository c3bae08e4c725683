"""However a table is laid out or spoilt, it gives a result or an InputError."""

import random
from contextlib import suppress

import pytest
import xlsxwriter

import bayeside as bs
from bayeside.analyses.batch.description import describe_reanalysis
from bayeside.inference.question import Question
from bayeside.reanalysis.table import reanalyse
from bayeside.tables.ledger import Ledger
from bayeside.tables.loading import read_cells
from bayeside.tables.patients import Outcome, records_of, two_arms
from bayeside.tables.results.rows import read_results

TABLES = [
    "study ai n1i ci n2i/A 4 123 11 139/B 0 30 2 31",
    "outcome measure estimate lower upper level/Death HR 0.76 0.55 1.04 95/Pain MD -1 -2 0 90",
    "author year yi vi/A 1990 -0.5 0.04/B 1991 0.1 0.2",
    "Name Data_Type Effect_Measure Events_1 Total_1 Events_2 Total_2/All DIC RR 5 20 6 20/A NA NA 5 20 6 20",
    "mean sd n/1.5 0.5 12/2 1 9",
    "result/HR_0.76_(0.55-1.04)/RR_0.8,_P=0.03",
    "arm y/drug 1/placebo 0/drug 0/placebo 1/drug 1",
]
CELLS = ["", " ", "NA", "-", "+", "0", "-1", "1,234", "1.234", "1e308", "1e-320", "<0.5", "12%", '"', "a,b", "a\nb"]
CELLS += ["Total", "yes", "é", "１２", "9" * 25, "=A1", "#REF!", "n", "OR", "VE", "rate", "measure", "```", "\ufeff"]


def spoilt(rng):
    rows = [[cell.replace("_", " ") for cell in line.split()] for line in rng.choice(TABLES).split("/")]
    for _ in range(rng.randint(1, 4)):
        row = rng.choice(rows)
        i, j = rng.randrange(len(rows) + 1), rng.randrange(len(row) + 1)
        match rng.randrange(7):
            case 0:
                rows.insert(i, rng.choices(CELLS, k=rng.randrange(4)))
            case 1:
                rows.insert(i, list(row))
            case 2:
                row[j : j + rng.randrange(3)] = rng.choices(CELLS, k=rng.randrange(3))
            case 3:
                cell = rng.choice(CELLS)
                rows[1:] = [[*row[:j], cell, *row[j + 1 :]] for row in rows[1:]]
            case _:
                row[j : j + 1] = [rng.choice(CELLS)]
    return rows


def saved(rows, folder, rng):
    if rng.random() < 0.85:
        mark, path = rng.choice(",;\t|"), folder / "t.csv"
        path.write_text("\n".join(mark.join(row) for row in rows), encoding=rng.choice(["utf-8", "utf-16"]))
        return path
    with xlsxwriter.Workbook(path := folder / "t.xlsx", {"strings_to_numbers": True}) as book:
        sheet = book.add_worksheet()
        for i, row in enumerate(rows):
            sheet.write_row(i, 0, row)
    return path


def answered(seed, folder):
    """How many of the readers gave a result."""
    rng, results = random.Random(seed), []
    path, measure = saved(spoilt(rng), folder, rng), rng.choice([None, None, "OR"])
    out = folder / rng.choice(["a.csv", "a.xlsx", "a.parquet"])
    for use in (
        lambda: bs.read_studies(path, measure),
        lambda: describe_reanalysis(
            reanalyse(read_results(read_cells(path), measure), Question(), (None, None, None), out)
        ),
        lambda: two_arms(records_of(Ledger.open(path), Outcome("y"), "arm"), Outcome("y"), None, None),
    ):
        with suppress(bs.InputError):
            results.append(use())
    return len(results)


@pytest.mark.parametrize("first", [0, 20])
def test_spoilt_tables(tmp_path, first):
    assert 0 < sum(answered(seed, tmp_path) for seed in range(first, first + 20)) < 40
