import io
import json
import sys

import pytest

from bot.cli.main import main


@pytest.fixture
def classify(monkeypatch, capsys):
    def run(data, status=0):
        monkeypatch.setattr(sys, "argv", ["digestbot", "classify"])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        with pytest.raises(SystemExit) as exit_:
            main()
        assert (exit_.value.code or 0) == status
        out, err = capsys.readouterr()
        return [json.loads(line) for line in out.splitlines()], err

    return run


LINES = [
    '{"title": "feat: café"}',
    '{"title": "Tidy", "body": null, "labels": [{"name": "bug"}], "sha": "unused"}',
    '{"title": "Explain", "files": [["docs/a.md", 9, 0], ["docs/a.png", null, null]]}',
]


@pytest.mark.parametrize("text", ["\n".join(LINES), "\ufeff" + "\r\n\r\n".join(LINES) + "\r\n"])
def test_one_line_out_for_each_change_in(classify, text):
    verdicts, err = classify(text.encode())
    assert verdicts == [
        {"kind": "feature", "reason": 'title tag "feat"'},
        {"kind": "fix", "reason": 'label "bug"'},
        {"kind": "docs", "reason": "only documentation changed"},
    ]
    assert err == ""


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        (b"Add export", "not JSON at column 1"),
        (b"[", "give one JSON object a line"),
        (b'[{"title": "a"}]', "Expected `object`, got `array`"),
        (b'{"body": "a"}', "missing required field `title`"),
        (b'{"title": "a", "files": ["a.py"]}', "Expected `array`, got `str` - at `$.files[0]`"),
        (b'{"title": "a", "labels": "bug"}', "got `str` - at `$.labels`"),
        (b'{"title": "caf\xe9"}', "not UTF-8"),
    ],
)
def test_a_bad_line_is_named_and_earlier_answers_stand(classify, line, problem):
    verdicts, err = classify(b'{"title": "fix: a"}\n' + line, status=2)
    assert (len(verdicts), err.count("\n")) == (1, 1)
    assert "line 2" in err and problem in err
