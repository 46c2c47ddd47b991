import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader import Refusal
from grader.reading import limits, tables
from grader.scoring.submission import read_submission
from tests.helpers import make_challenge

ANSWERS = {"007": "Koi_Fish", "NA": "None", "aB": "NA", "Ab": "Éclair", "12": "Koi_Fish"}
CLEAN = "id,label\n" + "".join(f"{name},{label}\n" for name, label in ANSWERS.items())
FRAME = pd.DataFrame({"id": list(ANSWERS), "label": list(ANSWERS.values())})


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    return make_challenge(tmp_path_factory.mktemp("classes"), ANSWERS)


@pytest.fixture(scope="module")
def regression(tmp_path_factory):
    return make_challenge(tmp_path_factory.mktemp("numbers"), {"a": 1.0, "b": 2.0})


def read(task, content):
    content = content.encode() if isinstance(content, str) else content
    return read_submission(tables.parse_table(content, "p.csv", ["id", "label"]), task.key).tolist()


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


SHEET = [
    ["My entry"],
    [],
    [None, "ID", "Label"],
    *([None, 12 if k == "12" else k, v] for k, v in ANSWERS.items()),
]
AS_SAVED = {
    "index column": FRAME.to_csv(),
    "unnamed index of ids": FRAME.set_index("id").rename_axis(None).to_csv(),
    "unnamed series": FRAME.set_index("id")["label"].rename(None).to_csv(),
    "other name": FRAME.rename(columns={"label": "prediction"}).assign(x=2).to_csv(),
    "extra columns": FRAME.assign(note='a, "b"\nc', p=0.5)[["note", "label", "p", "id"]].to_csv(index=False),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n,\n\n"),
    "title": "Results, by id\nid\n\n" + CLEAN,
    "case and spacing": CLEAN.replace("id,label", " ID , Label ").replace("Koi_Fish", " koi fish"),
    "trailing commas": CLEAN.replace("Fish\n", "Fish,,\n"),
    "repeated row": CLEAN + "007,Koi_Fish\n",
    "float id": CLEAN.replace("12,", "12.0,"),
    "xlsx": workbook([["notes"]], SHEET),
    "xlsx with a codebook": workbook([["column", "see also"], ["id", "label"]], SHEET),
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_file_as_saved_reads_like_a_clean_one(task, form):
    assert read(task, AS_SAVED[form]) == task.key.truth.tolist()


@given(st.permutations(range(5)), st.sampled_from(",;\t|"), st.sampled_from(["utf-8", "utf-16", "cp1252"]))
def test_rows_match_by_id(task, order, separator, encoding):
    assert read(task, FRAME.iloc[order].to_csv(sep=separator).encode(encoding)) == task.key.truth.tolist()


@given(st.binary(max_size=60) | st.text('id,label;"\n\r07\0', max_size=60).map(str.encode))
def test_rubbish_is_refused_and_never_crashes(task, content):
    for start in [b"", b"id,label\n", b"PK\x03\x04"]:
        with pytest.raises(Refusal, match=r"p\.csv"):
            read(task, start + content)


REFUSED = {
    "1 of 5 test ids is missing: aB": CLEAN.replace("aB,NA\n", ""),
    "5 of 5 test ids are missing": "id,label\n",
    '1 id is not in test.csv: "zz" in row 7': CLEAN + "zz,NA\n",
    "case-sensitive": CLEAN.replace("aB", "AB"),
    "Leading zeros were lost": CLEAN.replace("007", "7"),
    "--challenge toy-sim": CLEAN.replace("007", "sim-1"),
    'from train.csv: "t007" in row 7': CLEAN + "t007,NA\n",
    "conflicting predictions: 007 (rows 2, 7)": CLEAN + "007,NA\n",
    "1 id is empty": CLEAN + ",NA\n",
    "empty label: row 3": CLEAN.replace("None", ""),
    '"Koi_Fsh" in row 2 (did you mean Koi_Fish?)': CLEAN.replace("Fish", "Fsh"),
    "integer codes": FRAME.assign(label=[0, 1, 2, 3, 0]).to_csv(),
    "look like probabilities": FRAME.assign(label=0.93).to_csv(),
    "predict_proba": FRAME.assign(label="[0.1 0.2 0.3 0.4]").to_csv(),
    "one column for each of the 4 classes": FRAME[["id"]].assign(a=0.1, b=0.2, c=0.3, d=0.4).to_csv(),
    "never by position": FRAME[["label"]].to_csv(),
    "no column is called label": FRAME[["id"]].assign(a="NA", b="NA").to_csv(),
    "2 different columns": FRAME.assign(other="NA").rename(columns={"other": "label"}).to_csv(index=False),
    "has no header": CLEAN.removeprefix("id,label\n"),
    "is empty": "",
    "row 2 has 3 cells": CLEAN.replace("Koi_", "Koi,"),
    "not a table of text": b"\x89PNG\r\n\x1a\n\0\0\0",
    "old or password-protected": b"\xd0\xcf\x11\xe0",
    "all look like the table": workbook(SHEET, SHEET),
    "\\x1b[2J": CLEAN + "\x1b[2J,NA\n",
}


@pytest.mark.parametrize("words", REFUSED)
def test_a_refusal_names_the_cause(task, words):
    with pytest.raises(Refusal) as refusal:
        read(task, REFUSED[words])
    assert words in str(refusal.value)


def test_limits(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 20)
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", " " * 90_000)
    sparse = workbook([["id", "label"], *[[None] * 9000 + ["far"]] * 2])
    for content in [CLEAN.encode() * 999, CLEAN.encode() * 9, packed.getvalue(), sparse]:
        with pytest.raises(Refusal, match="over the limit"):
            tables.parse_table(content, "p.csv", ["id", "label"], limit=30_000)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id;label\na;1,5\nb;-2,25e1", [1.5, -22.5]),
        ("id;label\na;1,234\nb;2", [1.234, 2]),
        ("id;label\na;1.234,5\nb;−2", [1234.5, -2]),
        ('id,label\na,"1,234.5"\nb,2', [1234.5, 2]),
        ("id\tlabel\na\t1,234\nb\t0,125", [1.234, 0.125]),
        ("id\tlabel\na\t1,234\nb\t2", "could be 1234 or 1.234"),
        ("id;label\na;1.286\nb;2", "could be 1.286 or 1286"),
        ("id;label\na;1.286\nb;0.125", [1.286, 0.125]),
        ("id,label\na,1,5\nb,2", "row 2 has 3 cells"),
        ("id;label\na;1,5\nb;2.5", "written like the others"),
        ("id,row\na,1\nb,2", "no column is called label"),
        ("id,y_pred\na,1\nb,2", [1, 2]),
        ("id,label\na,1 nT\nb,2", '"1 nT" in row 2'),
        ("id,label\na,nan\nb,1e200", "2 values are not a finite number"),
    ],
)
def test_numbers(regression, text, expected):
    if isinstance(expected, list):
        assert read(regression, text) == expected
    else:
        with pytest.raises(Refusal, match=expected):
            read(regression, text)


def test_python_objects(task):
    series, labels = FRAME.set_index("id")["label"], FRAME["label"]
    by_id = [
        FRAME[::-1],
        series[::-1],
        series.to_frame(),
        series.astype("category"),
        ANSWERS,
        FRAME.to_dict("list"),
    ]
    for submission in [*by_id, labels, list(labels), labels.to_numpy(), labels.to_numpy()[:, None]]:
        assert task.grade(submission).score.value == 1


@pytest.mark.parametrize(
    ("submission", "words"),
    [
        (["NA"] * 4, "there are 5 test rows"),
        (np.ones((5, 4)) / 4, "predict_proba"),
        (np.arange(5), "integer codes"),
        (["NA", None, np.nan, pd.NA, "NA"], "3 rows have an empty label"),
        (FRAME["label"][::-1], "not in test.csv"),
        (FRAME[["label"]], "never by position"),
        (pd.DataFrame(), "no column is called id"),
        (None, "holds no predictions"),
        ("absent.csv", "No such file"),
    ],
)
def test_python_objects_that_are_refused(task, submission, words):
    with pytest.raises(Refusal, match=words):
        task.grade(submission)


def test_row_numbers_are_not_taken_for_ids(tmp_path):
    task = make_challenge(tmp_path, {"1": "0", "0": "1"})
    with pytest.raises(Refusal, match="row numbers or this challenge's ids"):
        task.grade(pd.Series([0, 1]))
    assert task.grade(np.array([0.0, 1.0])).score.value == 1


def test_classes_that_differ_only_in_case_are_kept_apart(tmp_path):
    task = make_challenge(tmp_path, {"a": "mm", "b": "Mm"})
    assert task.grade(["Mm", "mm"]).score.value == 0
    with pytest.raises(Refusal, match="not a class"):
        task.grade(["MM", "mm"])


def test_the_public_tables_keep_text(task):
    assert task.test["id"].tolist() == list(ANSWERS)
    assert task.train["label"].tolist() == list(ANSWERS.values())
