import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader import Refusal
from grader.handins import unpacking
from grader.handins.collect import Collector, Work
from grader.handins.platforms import Student, from_canvas, from_moodle
from tests.handins.samples import write


def recognise(name, path):
    if name.suffix == ".ipynb":
        return Work("lesson", path.read_text())
    return Work("model") if name.name.startswith("model") else None


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


@pytest.fixture(params=["folder", "zip"])
def collect(request, tmp_path):
    def by_student(*names, **contents):
        files = {name: contents.get(Path(name).stem, "") for name in names}
        for name, text in files.items():
            write(tmp_path / "in" / name, text)
        path = zipped(tmp_path / "in.zip", files) if request.param == "zip" else tmp_path / "in"
        hand_ins = Collector(recognise, tmp_path).whole_class(path)
        found = {(each.student.name, each.student.platform_id): set(each.files) for each in hand_ins}
        assert len(found) == len(hand_ins)
        return found

    return by_student


@pytest.mark.parametrize("above", ["", "Week 1/"])
@pytest.mark.parametrize("joint", ["/", "_/", "_"])
def test_moodle(collect, above, joint):
    ana, other = (f"{above}Ana Sílva_{number}_assignsubmission_file{joint}" for number in [501, 502])
    assert collect(f"{ana}model.py", f"{ana}my_helper.py", f"{other}a.ipynb", "__MACOSX/._a.ipynb") == {
        ("Ana Sílva", "501"): {"model.py", "my_helper.py"},
        ("Ana Sílva", "502"): {"a.ipynb"},
    }


def test_canvas(collect):
    assert collect(
        "silvaana_101_9001_model-2.py",
        "silvaana_LATE_101_9002_helper-1.py",
        "silvaana_101_text.html",
        "anon_a1B2c_9003_model.py",
        "okaforben_102_link.html",
    ) == {
        ("silvaana", "101"): {"model.py", "model-2.py", "helper.py", "helper-1.py", "text.html"},
        ("anon_a1B2c", ""): {"model.py"},
        ("okaforben", "102"): {"link.html"},
    }


@pytest.mark.parametrize(
    ("files", "students"),
    [
        ("all/ana/a.ipynb all/ben/model.py", "ana ben"),
        ("a/b/ana/a.ipynb a/b/ben/a.ipynb", "ana ben"),
        ("all/ana.ipynb all/ben.ipynb", "ana ben"),
        ("mon/ana/a.ipynb mon/ben/a.ipynb cy/a.ipynb", "cy mon/ana mon/ben"),
        ("ana/week/a.ipynb ben/a.ipynb", "ana ben"),
        ("ana/a.ipynb ana/data/x.csv", "ana"),
        ("ana_02_03_final.ipynb ben.ipynb essay.pdf", "ana_02_03_final ben essay"),
    ],
)
def test_each_student_once(collect, files, students):
    assert sorted(name for name, _ in collect(*files.split())) == students.split()


def test_a_loose_file_brings_what_it_names_and_no_classmates_work(collect):
    code = "import helper\nopen('ben.ipynb'), open('cy/notes.txt'), Path('data') / 'x.csv'"
    files = ["ana.ipynb", "ben.ipynb", "helper.py", "more.txt", "data/x.csv", "cy/a.ipynb", "cy/notes.txt"]
    found = collect(*files, ana=code, helper="open('more.txt')")
    assert found.pop(("ana", "")) == {"ana.ipynb", "helper.py", "more.txt", "data/x.csv"}
    assert found == {("ben", ""): {"ben.ipynb"}, ("cy", ""): {"a.ipynb", "notes.txt"}}


def test_a_students_own_zip_is_unpacked_and_a_damaged_one_stops_nobody(tmp_path):
    own = zipped(tmp_path / "own.zip", {"work/a.ipynb": "", "work/x.csv": ""}).read_bytes()
    path = zipped(tmp_path / "all.zip", {"ana_1_2_own.zip": own, "ben_3_4_own.zip": own[:30]})
    ana, ben = Collector(recognise, tmp_path).whole_class(path)
    assert ana.name == "work/a.ipynb" and "work/x.csv" in ana.files and "damaged" in ben.problem


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"../a.ipynb": ""}, "leads out"),
        ({"/a.ipynb": ""}, "leads out"),
        ({"a.ipynb": "0" * 2000}, "over the limit"),
        ({f"{number}.ipynb": "" for number in range(11)}, "over the limit"),
    ],
)
def test_a_bad_zip_is_refused_before_it_is_unpacked(tmp_path, monkeypatch, files, words):
    monkeypatch.setattr(unpacking, "MAX_UNPACKED_BYTES", 1000)
    monkeypatch.setattr(unpacking, "MAX_FILES", 10)
    with pytest.raises(Refusal, match=words):
        Collector(recognise, tmp_path).whole_class(zipped(tmp_path / "in.zip", files))
    assert [path.name for path in tmp_path.iterdir()] == ["in.zip"]


@given(st.text("abcé", min_size=1), st.integers(1, 10**6), st.from_regex(r"[a-z0-9_ -]+\.py", fullmatch=True))
def test_any_file_name_survives_both_platforms(name, number, file):
    expected = (Student(name, str(number)), Path(file))
    assert from_canvas(Path(f"{name}_LATE_{number}_77_{file}")) == expected
    assert from_moodle(Path(f"{name}_{number}_assignsubmission_file/{file}")) == expected
