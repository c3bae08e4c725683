"""Files as people save them give the table that a clean file gives."""

import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlsxwriter

import bayeside as bs
from bayeside import tables
from bayeside.tables import limits

CLEAN = "arm,weight,cost\nplacebo,71.5,1250\nmédicament,1.125,13400\nmédicament,,1234567\nplacebo,-66,900\n"
GERMAN = "arm;weight;cost\nplacebo;71,5;1.250\nmédicament;1,125;13.400\nmédicament;;1.234.567\nplacebo;-66;900\n"
WANT = pd.DataFrame(
    {
        "arm": ["placebo", "médicament", "médicament", "placebo"],
        "weight": [71.5, 1.125, np.nan, -66],
        "cost": [1250, 13400, 1234567, 900],
    }
)


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (path := tmp_path / "t.csv").write_bytes(text.encode(encoding))
        return bs.read_table(path, **options)

    return read


def same(got):
    assert list(got.columns) == list(WANT.columns)
    assert list(got["arm"]) == list(WANT["arm"])
    np.testing.assert_array_equal(got[["weight", "cost"]].to_numpy(), WANT[["weight", "cost"]].to_numpy())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", [CLEAN, GERMAN, CLEAN.replace(",", "\t")], ids=["comma", "semicolon", "tab"])
def test_encodings_and_delimiters(read, text, encoding):
    same(read(text, encoding))


@pytest.mark.parametrize(
    "text",
    [
        "Trial results, final\n\n" + CLEAN + "\n,,\n\n",
        "Trial results,,\nExported,2024,\n,,\n" + CLEAN,
        "Results, by arm, final\n\n" + CLEAN,
        "sep=;\n" + GERMAN,
        CLEAN + "\nSource: the trial's database\n",
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\r\n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("placebo,-66", "PLACEBO\xa0,−66"),
        CLEAN.replace("1250", '"1,250"').replace("13400", "13 400").replace("1234567", "1'234'567"),
        *(CLEAN.replace(",,", f",{word},") for word in ("NA", "n/a", ".", "-", "#N/A", "NULL", "Not reported")),
    ],
)
def test_untidy_text(read, text):
    same(read(text))


def test_utf8_is_not_taken_for_windows_text(read):
    assert list(read("a,b\n1,镰剂秆锤镰剂\n2,Genève\n")["b"]) == ["镰剂秆锤镰剂", "Genève"]


@pytest.mark.parametrize("text", ["x\n1,5\n\n2,25\n", "x\n1.5\nNA\n2.25\n", "Doses\n\nx\n1.5\n\n2.25\n"])
def test_one_column(read, text):
    np.testing.assert_array_equal(read(text)["x"], [1.5, np.nan, 2.25])


def test_r_row_names(read):
    assert list(read('"a"\t"b"\n"1"\t5\t6\n"2"\t7\t8\n')["b"]) == [6, 8]


@pytest.mark.parametrize("text", ["a;b\n1.234;x\n56;y\n", "a\tb\n1,234\tx\n56\ty\n", 'a,b\n1.234,"1,2"\n56,"2,3"\n'])
def test_ambiguous_numbers_are_not_guessed(read, text):
    with pytest.raises(bs.InputError, match=r"row 2, column 'a'.*could be 1.234 or 1234"):
        tables.numeric_column(read(text), "a")
    assert {read(text, decimal=mark)["a"][0] for mark in ".,"} == {1.234, 1234}
    assert tables.numeric_column(read(text), "a", whole=True)[0] == 1234


@pytest.mark.parametrize("cell", ["<0.5", "5 mg", "#DIV/0!", "1.2.3", "inf", "1e999", "none", "12%"])
def test_a_spoilt_cell_is_named_when_its_column_is_used(read, cell):
    frame = read(f"Title\n\nid,CRP\n1,2.5\n\n2,{cell}\n3,4\n")
    assert list(frame["id"]) == [1, 2, 3]
    assert tables.column_kind(frame, "crp") == "spoilt"
    for table in (frame, tables.read_table(frame[frame["id"] > 0].sort_values("id", ascending=False))):
        with pytest.raises(bs.InputError, match=r"t.csv, row 6, column 'CRP'"):
            tables.numeric_column(table, "crp")


def test_labels_that_look_like_something_else(read):
    frame = read("test,gene,band,rash,id\n+,AA,<50,None,12345678901234567890\n-,Aa,50-60,mild,12345678901234567891\n")
    assert frame.notna().all().all()
    assert frame.nunique().eq(2).all()
    assert tables.column_kind(frame, "band") == "labels"


def test_yes_and_no(read):
    frame = read("a,b,c\nYes,dead,yes\nFALSE,alive,maybe\n1,Dead,no\nunknown,,no\n")
    np.testing.assert_array_equal(tables.yes_no_column(frame, "a"), [1, 0, 1, np.nan])
    np.testing.assert_array_equal(tables.yes_no_column(frame, "a", event="no"), [0, 1, 0, np.nan])
    np.testing.assert_array_equal(tables.yes_no_column(frame, "b", event="DEAD"), [1, 0, 1, np.nan])
    with pytest.raises(bs.InputError, match="set event to the one of 'alive' and 'dead'"):
        tables.yes_no_column(frame, "b")
    with pytest.raises(bs.InputError, match="row 3, column 'c': 'maybe'"):
        tables.yes_no_column(frame, "c")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("1,2\n3,4\n", "no header"),
        ("a,b\n1,2\n1,234,5\n6,7\n", "row 3: it has more cells"),
        ("a,b,c\n1,2,x\n1,234,5,\n6,7,y\n", "row 3: it has more cells"),
        ('a,b\n1,x\n2,"y\n3,z\n', "row 3: a quotation mark"),
        ("a,b\n1,\0\n", "not text"),
    ],
)
def test_refusals(read, text, message):
    with pytest.raises(bs.InputError, match=message):
        read(text)


def test_lookup(read):
    frame = read("Body weight,dose,dose\n1,2,3\n")
    assert tables.find_column(frame, "body_WEIGHT ") == "Body weight"
    with pytest.raises(bs.InputError, match="did you mean 'Body weight'"):
        tables.find_column(frame, "body wieght")
    with pytest.raises(bs.InputError, match=r"dose \(\d\)"):
        tables.find_column(frame, "dose")


def test_frames():
    untidy = pd.DataFrame({"arm ": WANT["arm"], "weight": ["71.5", 1.125, None, "-66"], "cost": WANT["cost"]})
    before = untidy.copy()
    same(bs.read_table(untidy))
    pd.testing.assert_frame_equal(untidy, before)
    assert not untidy.attrs
    same(bs.read_table(pl.from_pandas(WANT)))
    same(bs.read_table(pl.from_pandas(WANT).lazy()))
    assert len(bs.read_table(pd.DataFrame({"lists": [[1], [2, 3]]}))) == 2


WRITERS = {
    "xlsx": lambda frame, path: frame.to_excel(path, index=False, startrow=2, startcol=1),
    "parquet": pd.DataFrame.to_parquet,
    "sav": pyreadstat.write_sav,
    "dta": pyreadstat.write_dta,
    "xpt": pyreadstat.write_xport,
}


@pytest.mark.parametrize("ending", WRITERS)
def test_formats_and_their_limits(tmp_path, monkeypatch, ending):
    WRITERS[ending](WANT, str(path := tmp_path / f"t.{ending}"))
    same(bs.read_table(path.rename(path := path.with_suffix(f".{ending.upper()}"))))
    monkeypatch.setattr(limits, "MAX_ROWS", 3)
    with pytest.raises(bs.InputError, match="limit of 3 rows"):
        bs.read_table(path)
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(bs.InputError, match="cannot be read"):
        bs.read_table(path)


@pytest.mark.parametrize("ending", ["sav", "dta"])
def test_value_labels_and_missing_codes(tmp_path, ending):
    code = 99 if ending == "sav" else "a"
    frame = pd.DataFrame({"grade": [2, 1, 3, 1], "pain": [0, 4, code, 10], "age": [50, 61, 999, 70]})
    labels = {"grade": {1: "low", 2: "mid", 3: "high"}, "pain": {0: "none", 10: "worst"}, "age": {999: "lost form"}}
    missing = {"missing_ranges" if ending == "sav" else "missing_user_values": {"pain": [code]}}
    WRITERS[ending](frame, str(path := tmp_path / f"t.{ending}"), variable_value_labels=labels, **missing)
    got = bs.read_table(path)
    assert list(got["grade"]) == ["mid", "low", "high", "low"]
    assert list(tables.label_column(got, "grade").categories) == ["low", "mid", "high"]
    np.testing.assert_array_equal(got["pain"], [0, 4, np.nan, 10])
    with pytest.raises(bs.InputError, match="row 3, column 'age': 'lost form'"):
        tables.numeric_column(got, "age")


def test_sheets_and_error_cells(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx") as book:
        book.add_worksheet("About").write_column(0, 0, ["Trial export", "Do not edit"])
        data = book.add_worksheet("Data")
        data.write_column(2, 1, ["x", 1.5, "2,5"])
        data.write_formula(5, 1, "=1/0", None, "#DIV/0!")
        data.write_blank(1_000_000, 16_000, None, book.add_format({"bold": True}))
        book.add_worksheet("More").write_column(0, 0, ["x", 7])
    with pytest.raises(bs.InputError, match="sheet 'Data', row 6, column 'x': '#DIV/0!'"):
        tables.numeric_column(bs.read_table(path), "x")
    assert [bs.read_table(path, sheet)["x"][0] for sheet in ("more", 3)] == [7, 7]
    with pytest.raises(bs.InputError, match="did you mean 'Data'"):
        bs.read_table(path, "Dta")


def test_small_workbooks_that_would_fill_the_memory(tmp_path, monkeypatch):
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "x")
        sheet.write(1_000_000, 4_000, 1)
    with pytest.raises(bs.InputError, match=r"limit of .* cells"):
        bs.read_table(path)
    monkeypatch.setattr(limits, "MAX_BYTES", 10**6)
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet().write_column(0, 0, ["x" * 30_000] * 40)
    with pytest.raises(bs.InputError, match="when unpacked"):
        bs.read_table(path)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", " " * 2 * 10**6)
    with pytest.raises(bs.InputError, match="when unpacked"):
        bs.read_table(path)
    pd.DataFrame({"x": ["x" * 30_000] * 40}).to_parquet(path := tmp_path / "t.parquet")
    with pytest.raises(bs.InputError, match="when unpacked"):
        bs.read_table(path)


@pytest.mark.parametrize(("ending", "options"), [("por", {}), ("zsav", {"compress": True})])
def test_portable_and_compressed_spss(tmp_path, ending, options):
    frame, path = pd.DataFrame({"ARM": ["a", "b", "a"], "X": [1.5, np.nan, -2]}), tmp_path / f"t.{ending}"
    (pyreadstat.write_por if ending == "por" else pyreadstat.write_sav)(frame, str(path), **options)
    got = bs.read_table(path)
    assert list(got["ARM"]) == ["a", "b", "a"]
    np.testing.assert_array_equal(got["X"], frame["X"])


@pytest.mark.parametrize("result", [0, ""])
def test_a_formula_that_was_never_worked_out_is_neither_zero_nor_missing(tmp_path, result):
    with xlsxwriter.Workbook(path := tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["a", "twice", "change"])
        for i in (1, 2):
            sheet.write(i, 0, i)
            sheet.write_formula(i, 1, f"=2*A{i + 1}", None, 2 * i)
            sheet.write_formula(i, 2, f"=B{i + 1}-A{i + 1}", None, result)
    frame = bs.read_table(path)
    assert list(frame["twice"]) == [2, 4]
    for read in (tables.numeric_column, tables.yes_no_column):
        with pytest.raises(bs.InputError, match=r"row 2, column 'change'.* no saved result"):
            read(frame, "change")


def test_one_label_however_its_letters_are_encoded(read):
    frame = read("```csv\narm,x,y\nmédicament,２．５,10²\nme\u0301dicament,1,1\n```\n")
    assert list(frame["arm"]) == ["médicament"] * 2
    assert list(frame["x"]) == [2.5, 1]
    assert tables.column_kind(frame, "y") == "spoilt"


def test_an_error_value_is_not_the_other_outcome(read):
    with pytest.raises(bs.InputError, match=r"row 3, column 'status': '#REF!' is an error value"):
        tables.yes_no_column(read("id,status\n1,dead\n2,#REF!\n"), "status", "dead")
