import pytest

from tallygate.core.errors import Refusal
from tallygate.evals.datasets import Columns, read

EXAMPLES = [("Hi, I want; my money", "refund"), ("退款\n谢谢", "1")]
ROWS = '"Hi, I want; my money"{0}refund\n"退款\n谢谢"{0}1\n'


def examples(folder, name, text, **columns):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read(folder / name, Columns(**columns))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "input,expected\n" + ROWS.format(",")),
        ("a.csv", ("\ufeffText;Label\n" + ROWS.format(";")).replace("\n", "\r\n")),
        ("a.tsv", "prompt\tExpected_Label\n" + ROWS.format("\t")),
        ("a.csv", "Routing set, May\n\n input , label ,,\n,,\n" + ROWS.format(", ") * 2 + "input,label,,\n"),
        (
            "a.jsonl",
            '{"input": "Hi, I want; my money", "label": "refund"}\n\n{"text": "退款\\n谢谢", "label": 1}',
        ),
        (
            "a.json",
            '[{"input": "Hi, I want; my money", "label": "refund"}, {"text": "退款\\n谢谢", "label": 1}]',
        ),
    ],
)
def test_files_are_read_as_people_save_them(tmp_path, name, text):
    assert [(one.input, one.expected) for one in examples(tmp_path, name, text)] == EXAMPLES


def test_an_id_survives_a_new_label_and_a_new_place(tmp_path):
    [first] = examples(tmp_path, "a.csv", "q,a\nHi,x\n", input=("Q",), label=("a",))
    other, moved, own = examples(tmp_path, "a.csv", "id,input,label\n,Bye,x\n,Hi,y\n0,Hi,y\n")
    assert (first.id, own.id) == (moved.id, "0")
    assert other.id != first.id


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "q,a\nHi,x\n", "--input-column"),
        ("a.csv", "input,label\n", "has no examples"),
        ("a.csv", "input,label,label\nHi,x,y\n", "two columns are called 'label'"),
        ("a.csv", "input,label\nHi, you,x\n", "line 2 has a cell with no heading"),
        ("a.csv", "input,label\nHi,\n", "line 2 has no 'label'"),
        ("a.csv", 'input,label\n"Hi,x\nBye,y\n', "not valid CSV"),
        ("a.csv", "input,label\nHi,x\nHi,y\n", "line 3 has the id or input of an earlier example"),
        ("a.csv", "input,label\nÉté,x\n".encode("cp1252"), "save it as UTF-8"),
        ("a.jsonl", '{"input": "Hi", "label": "x"}\n{"input"', "line 2 is not valid JSON"),
        ("a.jsonl", '{"input": "Hi", "label": ["x"]}', "not text or a number"),
    ],
)
def test_a_file_that_could_be_misread_is_refused(tmp_path, name, text, cause):
    with pytest.raises(Refusal) as refused:
        examples(tmp_path, name, text)
    assert cause in str(refused.value)
