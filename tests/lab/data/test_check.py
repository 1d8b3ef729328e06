import json

from tests.support.datasets import drawn_photo, lay_out, run_lab


def test_a_sound_folder_passes(tmp_path, capsys):
    lay_out(tmp_path, {"mel/a.jpg": drawn_photo(0), "copy/mel/a.jpg": drawn_photo(0)})
    run = run_lab(capsys, "data", "check", tmp_path)
    assert run.status == 0
    assert "Images: 1. Lesions: 1." in run.out
    assert "doubled, read once: 1" in run.out


def test_every_fault_is_listed_at_once(tmp_path, capsys):
    files = {"a.jpg": drawn_photo(0), "b.jpg": drawn_photo(0), "cut.jpg": drawn_photo(1)[:900]}
    files["l.csv"] = "image,dx\na,mel\nb,wart\ncut,nv\ngone,df\n"
    run = run_lab(capsys, "data", "check", lay_out(tmp_path, files), "--json")
    found = json.loads(run.out)
    assert run.status == 1
    assert found["counts"]["mel"] == {"train": 1, "val": 0, "test": 0}
    assert found["faults"]["missing"] == ["gone (l.csv, line 5)"]
    assert found["faults"]["in doubt"][0].startswith("l.csv, line 3: 'wart'")
    assert found["faults"]["unreadable"][0].startswith(str(tmp_path / "cut.jpg"))
    assert found["notes"]["same file under another name"] == [
        "a (mel, train) = b (unlabelled, train)"
    ]


def test_a_missing_folder_gets_one_line(tmp_path, capsys):
    run = run_lab(capsys, "data", "check", tmp_path / "none")
    assert (run.status, run.err) == (1, f"Error: {tmp_path / 'none'} does not exist\n")
