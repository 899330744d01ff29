import io
import random
import tarfile
import unicodedata
import zipfile

import pytest

from grader.errors import RefusedError
from grader.submission import files, listing
from grader.submission.files import read_files
from grader.submission.handin import open_handin
from tests.support import write, zipped

WORK = {"tp/layers.py": b"x = 1"}
DEBRIS = {
    "__MACOSX/tp/._layers.py": b"\0\5\x16",
    "tp/.DS_Store": b"\0",
    "tp/.ipynb_checkpoints/layers-checkpoint.py": b"x = 0",
    "tp/env/lib/site-packages/layers.py": b"x = 0",
    "tp/pyvenv.cfg": b"",
    "tp/bin/activate_this.py": b"x = 0",
    "conda/conda-meta/history": b"",
    "conda/lib/python3.11/layers.py": b"x = 0",
}


def tarred(entries):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        for name, content in entries.items():
            info = tarfile.TarInfo(name)
            if isinstance(content, str):
                info.type, info.linkname = tarfile.SYMTYPE, content
            else:
                info.size = len(content)
            archive.addfile(info, io.BytesIO(content) if info.size else None)
    return stream.getvalue()


def read(tmp_path, name, content):
    return read_files(write(tmp_path, {name: content}) / name).contents


def test_debris_is_passed_over_in_every_container(tmp_path):
    assert read_files(write(tmp_path / "folder", WORK | DEBRIS)).contents == WORK
    assert read(tmp_path, "a.ZIP", zipped(WORK | DEBRIS)) == WORK
    assert read(tmp_path, "a.tar.gz", tarred(WORK | DEBRIS)) == WORK


def test_a_single_file_windows_separators_and_an_inner_archive(tmp_path):
    assert read(tmp_path, "layers.py", b"x = 1") == {"layers.py": b"x = 1"}
    assert read(tmp_path, "a.zip", zipped({"tp\\layers.py": b"x = 1"})) == WORK
    assert list(read(tmp_path, "a.zip", zipped({"b.zip": zipped(WORK)}))) == ["b.zip/tp/layers.py"]


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize("name", ["../x.py", "/tmp/x.py", "a/../../x.txt", "C:\\x.py"])
def test_an_archive_that_escapes_is_refused(tmp_path, pack, name):
    with pytest.raises(RefusedError, match="outside"):
        read(tmp_path, "a.zip" if pack is zipped else "a.tgz", pack(WORK | {name: b"x"}))


def test_links_that_point_outside_are_refused(tmp_path):
    folder = write(tmp_path / "work", WORK)
    (folder / "inside.py").symlink_to("tp/layers.py")
    (folder / "data").symlink_to(write(tmp_path / "secret", WORK))
    (folder / "key.txt").symlink_to(tmp_path / "secret/tp/layers.py")
    assert list(read_files(folder).contents) == ["inside.py", "tp/layers.py"]

    (folder / "loss.py").symlink_to(tmp_path / "secret/tp/layers.py")
    link = zipfile.ZipInfo("loss.py")
    link.external_attr = 0o120777 << 16
    write(tmp_path, {"a.tgz": tarred({"loss.py": "../secret.py"}), "a.zip": zipped({link: b"/secret.py"})})
    for path in (folder, tmp_path / "a.tgz", tmp_path / "a.zip"):
        with pytest.raises(RefusedError, match=r"link `loss\.py` points outside"):
            read_files(path)


@pytest.mark.parametrize(
    ("limit", "name", "content"),
    [
        ("MAX_FILE_BYTES", "a.zip", zipped({"a.py": bytes(2000)})),
        ("MAX_TOTAL_BYTES", "a.zip", zipped({"a.py": bytes(600), "b.py": bytes(600)})),
        ("MAX_UNPACKED_BYTES", "a.tgz", tarred({"data.bin": bytes(2000)} | WORK)),
        ("MAX_ENTRIES", "a.zip", zipped({f"{n}.txt": b"" for n in range(1001)} | WORK)),
        ("MAX_FILES", "a.zip", zipped({f"{n}.py": b"" for n in range(1001)})),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_size_and_count_are_limited(tmp_path, monkeypatch, limit, name, content):
    assert read(tmp_path, name, content)
    monkeypatch.setattr(files if hasattr(files, limit) else listing, limit, 1000)
    with pytest.raises(RefusedError, match=r"too large|more than 1000"):
        read(tmp_path, name, content)


def test_data_comes_along_up_to_a_limit_with_settings_before_data_sets(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_DATA_BYTES", 1000)
    monkeypatch.setattr(files, "MAX_DATA_FILES", 10)
    images = {f"images/{number}.png": b"x" for number in range(100)}
    data = {
        "huge.npy": bytes(2000),
        "settings.json": bytes(900),
        "set.zip": zipped({"a.bin": random.Random(0).randbytes(2000)}),
    }

    for pack, name in ((zipped, "a.zip"), (tarred, "a.tgz")):
        found = read_files(write(tmp_path, {name: pack(images | data | WORK)}) / name)
        assert len(found.data) == 10
        assert "settings.json" in found.data
        assert {"huge.npy", "set.zip"} < set(found.uncopied)


def test_an_inner_archive_may_be_larger_than_any_code_file(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 1000)
    inner = zipped(WORK | {"data.bin": random.Random(0).randbytes(5000)})
    assert "b.zip/tp/layers.py" in read(tmp_path, "a.zip", zipped({"b.zip": inner}))


def test_an_environment_counts_against_no_limit_and_may_link_outside(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILES", 5)
    environment = {f"env/lib/python3.11/m{number}.py": b"" for number in range(10)}
    environment |= {"env/bin/tool.py": "/usr/bin/tool.py", "env/conda-meta/history": b""}
    assert read(tmp_path, "a.tgz", tarred(environment | WORK)) == WORK


def test_depth_is_limited(tmp_path):
    nested = zipped({"a.zip": zipped({"b.zip": zipped({"c.zip": zipped(WORK)})})})
    for content in (nested, zipped({"d/" * 50 + "a.py": b""})):
        with pytest.raises(RefusedError, match="nested more than"):
            read(tmp_path, "a.zip", content)


def test_a_damaged_archive_is_refused(tmp_path):
    with pytest.raises(RefusedError, match="cannot be read"):
        read(tmp_path, "a.zip", zipped(WORK)[:-30])


@pytest.mark.parametrize(("stored", "typed"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_a_path_is_found_in_either_unicode_form(tmp_path, stored, typed):
    write(tmp_path / unicodedata.normalize(stored, "Zoé"), WORK)
    assert open_handin(tmp_path / unicodedata.normalize(typed, "Zoé")).name == "Zoé"
