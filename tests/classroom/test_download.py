import pytest

from grader.classroom.grading.cache import folder_names
from grader.classroom.intake.download import read_download
from grader.errors import GraderError, RefusedError
from tests.support import write, zipped

CODE = b"x = 1"


@pytest.fixture(params=["zip", "folder", "zipped folder"])
def read(request, tmp_path):
    def entries(files):
        if request.param == "folder":
            return read_download(write(tmp_path / "class", files), ["utils", "layers"])
        prefix = "class/" if request.param == "zipped folder" else ""
        write(tmp_path, {"class.zip": zipped({prefix + name: content for name, content in files.items()})})
        return read_download(tmp_path / "class.zip", ["utils", "layers"])

    return entries


def contents(entries):
    return {entry.id: (entry.name, [name.rpartition("/")[2] for name in entry.read().code]) for entry in entries}


@pytest.mark.parametrize("layout", ["_file/", "_file_/", "_file_"])
def test_moodle_layouts(read, layout):
    files = {
        f"Zoé Le Gall_4821_assignsubmission{layout}my_loss.py": CODE,
        f"Zoé Le Gall_4821_assignsubmission{layout}b.py": CODE,
        "Zoé Le Gall_4821_assignsubmission_onlinetext/onlinetext.html": b"",
        f"Zoé Le Gall_77_assignsubmission{layout}tp.zip": zipped({"tp/c.py": CODE}),
        f"Groupe par défaut_assignsubmission{layout}d.py": CODE,
    }
    assert contents(read(files)) == {
        "4821": ("Zoé Le Gall", ["b.py", "my_loss.py"]),
        "77": ("Zoé Le Gall", ["c.py"]),
        "Groupe par défaut": ("Groupe par défaut", ["d.py"]),
    }


def test_canvas_layout(read):
    entries = read(
        {
            "legallzoé_10234_998877_layers-1.py": CODE,
            "legallzoé_10234_998878_tp_1_2_a.py": CODE,
            "de_la_rue_LATE_55_998879_hw-1.zip": zipped({"a.py": CODE}),
            "LATE_anon_x9Kq_998880_a.py": CODE,
            "de_la_rue_LATE_55_text.html": b"",
        }
    )
    assert contents(entries) == {
        "10234": ("legallzoé", ["layers-1.py", "tp_1_2_a.py"]),
        "55": ("de_la_rue", ["a.py"]),
        "anon_x9Kq": ("anon_x9Kq", ["a.py"]),
    }
    assert {entry.id for entry in entries if entry.is_late} == {"55", "anon_x9Kq"}


def test_numbers_in_a_name_are_not_canvass(read):
    assert [entry.id for entry in read({"lab_1_101_9001_a.py": CODE, "lab_1_102_9002_a.py": CODE})] == ["101", "102"]


def test_files_that_only_look_like_canvass(read):
    assert len(contents(read({"dupont_2026_001.py": CODE, "TP1_1234567_7654321.zip": zipped({"a.py": CODE})}))) == 2


def test_folders_archives_and_clones_are_never_merged(read):
    files = {"a/x.py": CODE, "a.zip": zipped({"y.py": CODE}), "A/z.py": CODE, "b/.git/h.py": CODE, "b/w.py": CODE}
    entries = read(files | {"roster.csv": b"", "__MACOSX/._a": b"", "c.py": CODE})

    assert {key: names for key, (_name, names) in contents(entries).items()} == {
        "A": ["z.py"],
        "a": ["x.py"],
        "a (2)": ["y.py"],
        "b": ["w.py"],
        "c": ["c.py"],
    }
    assert len({name.lower() for name in folder_names(entries).values()}) == 5


def test_a_class_of_one_is_not_taken_apart(read):
    assert [entry.id for entry in read({"a/utils/x.py": CODE, "a/layers/y.py": CODE, "b/x.py": CODE})] == ["a", "b"]


def test_one_hand_in_is_not_a_class(tmp_path):
    with pytest.raises(GraderError, match="grader grade"):
        read_download(write(tmp_path, {"utils/x.py": CODE, "layers/y.py": CODE}), ["utils", "layers"])


def test_a_bad_entry_is_refused_for_its_owner_alone(tmp_path):
    write(tmp_path, {"class.zip": zipped({"a/../../x.py": CODE, "b/x.py": CODE, "c.rar": b"Rar!"})})
    escaping, good, unknown = read_download(tmp_path / "class.zip", [])

    assert good.read().contents == {"x.py": CODE}
    assert unknown.read().unopened == ("c.rar",)
    with pytest.raises(RefusedError):
        escaping.read()


STAMP = b"2026-10-06 09:15:00.123456 UTC"


def collected(*paths):
    return {f"{path}/{name}": content for path in paths for name, content in (("a.py", CODE), ("timestamp.txt", STAMP))}


def test_nbgraders_folder_gives_each_student_the_assignment_and_its_date(read):
    files = collected("ada/ps1", "ada/ps2", "bob/ps1", "eve/ps2") | {"ada/ps2/utils/x.py": CODE}
    entries = read(files)

    assert {name: sorted(paths) for name, (_name, paths) in contents(entries).items()} == {
        "ada": ["a.py", "x.py"],
        "eve": ["a.py"],
    }
    assert entries[0].submitted == STAMP.decode()


def test_nbgraders_folder_needs_the_assignments_name_where_nothing_else_tells(tmp_path):
    write(tmp_path, collected("ada/ps1", "ada/PS 2"))

    assert [entry.id for entry in read_download(tmp_path, [], assignment="ps-2")] == ["ada"]
    with pytest.raises(GraderError, match="holds the assignments PS 2, ps1"):
        read_download(tmp_path, [])
