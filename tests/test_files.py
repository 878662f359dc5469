import pytest

from rankwise import files


def test_a_failed_write_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def full_disk(path, content):
        path.write_text("half", encoding="utf-8")
        raise OSError("No space left on device")

    files.write_whole(path := tmp_path / "rules.json", "old")
    with pytest.raises(FileExistsError):
        files.write_whole(path, "new")
    monkeypatch.setattr(files.Path, "write_bytes", full_disk)
    with pytest.raises(OSError, match="No space"):
        files.write_whole(path, "new", overwrite=True)
    assert [(file.name, file.read_bytes()) for file in tmp_path.iterdir()] == [("rules.json", b"old")]


def test_a_tilde_means_the_home_folder_when_writing(tmp_path, monkeypatch):
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(tmp_path))
    files.write_whole("~/model.json", "first")
    with pytest.raises(FileExistsError):
        files.write_whole("~/model.json", "second")
    assert (tmp_path / "model.json").read_text() == "first"
