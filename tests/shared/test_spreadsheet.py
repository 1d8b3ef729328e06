import pytest

from lentigo_shared.spreadsheet import safe_cell


@pytest.mark.parametrize("text", ["=1+1", "+1", "-2+3", "@SUM(A1)", " =1", "\r\n=1", "＝1", '"=1'])
def test_a_formula_gets_an_apostrophe(text):
    assert safe_cell(text) == "'" + text


def test_a_formula_after_another_locale_s_separator_gets_one_too():
    assert safe_cell("a;=1\t@b") == "a;'=1\t'@b"


@pytest.mark.parametrize("text", ["", "ISIC_0024306", "left arm; 3-4 mm", "a=b", "O'Neill", "痣"])
def test_plain_text_is_untouched(text):
    assert safe_cell(text) == text
