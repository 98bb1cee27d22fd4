import pytest

from statewise.errors import InputError
from statewise.model.files import read_document, write_document


def test_content_comes_back_exactly(tmp_path):
    content = {"columns": ["Größe", "<script>"], "start": [0.1 + 0.2, 5e-324]}
    write_document(tmp_path / "m.json", "model", content)
    assert read_document(tmp_path / "m.json") == ("model", content)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"statewise_format": 1, "kind": "mo', "cut short"),
        ('{"statewise_format": 5, "kind": "model"}', "version 5"),
        ('{"statewise_format": true, "kind": "model"}', "'statewise_format'"),
        ('{"statewise_format": 1, "kind": ["model"]}', "'kind'"),
        ('{"statewise_format": 1, "kind": "model", "start": 1, "start": 2}', "'start' appears twice"),
        ("[1, 2]", "'statewise_format' is missing"),
        pytest.param("[" * 100_000, "not a model file", id="deeply nested"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "m.json").write_text(text)
    with pytest.raises(InputError, match=message):
        read_document(tmp_path / "m.json")


def test_the_size_limit_holds_both_ways(tmp_path, monkeypatch):
    write_document(tmp_path / "m.json", "model", {"start": [0.5] * 100})
    monkeypatch.setattr("statewise.model.files.MAX_MODEL_FILE_BYTES", 100)
    with pytest.raises(InputError, match="over the limit"):
        read_document(tmp_path / "m.json")
    with pytest.raises(InputError, match="over the limit"):
        write_document(tmp_path / "m.json", "model", {"start": [0.5] * 100})
