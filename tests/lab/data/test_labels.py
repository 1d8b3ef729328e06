import openpyxl
import pytest

from lentigo_lab.data import read_dataset, tables
from lentigo_lab.data.vocabulary import diagnosis_named
from lentigo_shared.diagnoses import DIAGNOSES
from lentigo_shared.errors import LentigoError
from tests.support.datasets import lay_out

EXPECTED = [("0012", "mel", 45), ("é 1.2", "nv", None)]


@pytest.fixture
def folder(tmp_path):
    return lay_out(tmp_path, dict.fromkeys(["photos/0012.jpg", "photos/é 1.2.PNG"]))


def read(folder):
    return [(sample.image, sample.label, sample.age) for sample in read_dataset(folder)]


@pytest.mark.parametrize(
    "content",
    [
        "image,dx,age\n0012,mel,45\né 1.2,nv,\n",
        "\ufeffFile Name ;Dx;Age (years)\r\n0012.JPG; Melanoma ;45,0\r\n;;\r\né 1.2.png;NV;n/a",
        "sep=;\nClinic report\n\nlabel;image;age;\nMEL;12;45 years;\nNaevus;e\u0301 1.2;0;\n",
        'id,photo,class,age\r7,C:\\photos\\0012.jpg,"Melanoma, NOS",45\r8,photos/é 1.2.PNG,nv\r',
        "image,mel,nv,age\n0012,1.00E+00,0.00E+00,4.5E+01\né 1.2,０,TRUE,\n",
        "image,label,dx,age\n0012,4,mel,45\né 1.2,5,nv,\nTotal,9,,45\n",
        "image,dx,age\n0012,mel,45\né 1.2,nv,\n".encode("cp1252"),
        "image\tdx\tage\r\n0012\tmel\t45\r\né 1.2\tnv\t\r\n".encode("utf-16"),
    ],
)
def test_csv_as_people_save_it(folder, content, caplog):
    assert read(lay_out(folder, {"labels.csv": content})) == EXPECTED
    assert not caplog.text


def test_a_workbook_with_notes_a_title_and_numbers_for_names(folder):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Cases")
    for row in ["Audit"], [], [None, "Image", "Diagnosis", "Age"], [None, 12, "MM", 45.0, "late"]:
        sheet.append(row)
    sheet.append([None, "é 1.2", "mole"])
    book.save(folder / "cases.xlsx")
    lay_out(folder, {"~$cases.xlsx": None})
    assert read(folder) == EXPECTED

    sheet["C5"] = "wart"
    book.save(folder / "cases.xlsx")
    with pytest.raises(LentigoError, match=r"cases\.xlsx, sheet 'Cases', row 5: 'wart'"):
        read(folder)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"l.csv": "Title\nimage,dx\n\n0012,psoriasis\n"}, "l.csv, line 4: 'psoriasis' is not a"),
        ({"l.csv": "image,label\n0012,4\n"}, "line 2: '4' is not a known diagnosis"),
        ({"l.csv": "image,dx\n0012,mel\n12.jpg,nv"}, "mel (l.csv, line 2) but nv (l.csv, line 3)"),
        ({"l.csv": "image,MEL,NV\n0012,1,1\n"}, "line 2: the row gives both mel and nv"),
        ({"l.csv": "image,MEL,NV\n0012,2,0\n"}, "line 2: '2' stands under a diagnosis"),
        ({"l.csv": "image,dx,age\n0012,mel, NOS,45\n"}, "line 2: more cells than the header"),
        ({"l.csv": 'image,dx\n0012,"mel\nb,nv\n'}, "line 2: a quote is out of place"),
        ({"l.csv": "0012.jpg,mel\n"}, "line 1: 'mel' is under no known heading"),
        ({"l.csv": "image,age,Befund\n0012,4,mel\n"}, "line 2: 'mel' is under no known heading"),
        ({"l.csv": "image,dx\n0012,mel\n", "x/0012.jpg": None}, "could be photos/0012 or x/0012"),
        ({"l.xlsx": "image,dx"}, "l.xlsx is damaged"),
        ({"l.xls": "x"}, "save it as xlsx or CSV"),
    ],
)
def test_doubt_names_the_place_and_the_value(folder, files, message):
    with pytest.raises(LentigoError) as refusal:
        read(lay_out(folder, files))
    assert message in str(refusal.value)


def test_a_path_picks_among_namesakes(tmp_path):
    files = dict.fromkeys(["a/1.jpg", "b/1.jpg"]) | {"l.csv": "path,dx\nb\\1.jpg,df\nA/1,bcc\n"}
    assert read(lay_out(tmp_path / "b", files)) == [("a/1", "bcc", None), ("b/1", "df", None)]


def test_missing_photos_and_odd_ages_are_told_and_the_rest_is_read(folder, caplog):
    lay_out(folder, {"l.csv": "image,dx,age\n0012,mel,45\né 1.2,nv,adult\ngone,df,1\n"})
    assert read(folder) == EXPECTED
    assert "'gone' (l.csv, line 4)" in caplog.text
    assert "line 3: 'adult' is not an age" in caplog.text


def test_a_table_past_the_limit_is_refused(folder, monkeypatch):
    monkeypatch.setattr(tables, "MAX_BYTES", 10)
    with pytest.raises(LentigoError, match="too much for a label file"):
        read(lay_out(folder, {"l.csv": "image,dx\n0012,mel\n"}))


@pytest.mark.parametrize(
    ("text", "code"),
    [
        *((diagnosis.words, diagnosis) for diagnosis in DIAGNOSES),
        ("Superficial spreading melanoma", "mel"),
        ("melanocytic_Nevi", "nv"),
        ("Basal-cell carcinoma (BCC)", "bcc"),
        ("Actinic keratoses and intraepithelial carcinoma / Bowen’s disease", "akiec"),
        ("benign_keratosis-like_lesions", "bkl"),
        ("Seborrhoeic keratosis", "bkl"),
        ("Haemangioma", "vasc"),
        *((text, None) for text in ("not melanoma", "non-melanoma", "melanoma?", "mel / nv")),
        *((text, None) for text in ("benign", "malignant blue naevus", "")),
    ],
)
def test_clinical_names(text, code):
    assert diagnosis_named(text) == code
