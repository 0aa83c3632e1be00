"""`recalld replay` reads files as they are really saved."""

import csv
import gzip

import pytest

from harness import json_lines
from oracle import Truth
from streams import apart, as_csv, binary, multiclass, shuffled

EXAMPLES = binary(200)
PLAIN = as_csv(EXAMPLES)
ROWS = PLAIN.partition("\n")[2]

FILES = {
    "plain.csv": PLAIN,
    "semicolons-and-decimal-commas.csv": as_csv(EXAMPLES, sep=";", decimal=","),
    "tabs.tsv": as_csv(EXAMPLES, sep="\t"),
    "bom-and-crlf.csv": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "all-quoted.csv": as_csv(EXAMPLES, quoting=csv.QUOTE_ALL),
    "notes-with-line-breaks.csv": as_csv([{"note": 'said "no",\nthen left', **example} for example in EXAMPLES]),
    "untidy-header.csv": " Actual , SCORE \n" + ROWS,
    "title-above-the-header.csv": "Scores for March\n\n" + PLAIN,
    "empty-rows.csv": PLAIN.replace("\n", "\n\n,\n", 5),
    "index-column.csv": as_csv(EXAMPLES, index=True),
    "repeated-header-name.csv": "actual,score,score\n" + ROWS.replace("\n", ",0.5\n"),
    "no-final-newline.csv": PLAIN.rstrip(),
    "before-1970.csv": as_csv([{**example, "time": "1966-07-30"} for example in EXAMPLES]),
    "compressed.csv.gz": gzip.compress(PLAIN.encode(), mtime=0),
    "lines.jsonl": json_lines(EXAMPLES),
    "compressed.jsonl.gz": gzip.compress(json_lines(EXAMPLES), mtime=0),
}


@pytest.mark.parametrize("name", FILES)
def test_no_dialect_needs_a_flag(replay, save, name):
    Truth(EXAMPLES).check(replay(save(name, FILES[name])))


@pytest.mark.parametrize("text", [PLAIN, json_lines(EXAMPLES).decode()], ids=["csv", "jsonl"])
def test_standard_input(replay, text):
    Truth(EXAMPLES).check(replay("-", input=text))


def test_outcomes_may_stand_in_another_file_and_another_order(replay, save):
    predictions, outcomes = apart(EXAMPLES)
    files = save("outcomes.csv", as_csv(shuffled(outcomes))), save("predictions.jsonl", json_lines(predictions))
    Truth(EXAMPLES).check(replay(*files))


def test_flags_map_columns_and_set_the_model(replay, save):
    examples = [{**example, "actual": ["ham", "spam"][example["actual"]]} for example in EXAMPLES]
    path = save("mail.csv", as_csv([{"truth": example["actual"], "y_prob": example["score"], "folder": "inbox"}
                                    for example in examples]))
    metrics = replay(path, "--field", "actual=truth", "--field", "score=y_prob", "--classes", "spam,ham",
                     "--positive", "spam", "--threshold", 0.8, "--segment", "folder", "--model", "mail")
    Truth(examples, ["ham", "spam"], threshold=0.8).check(metrics, model="mail")
    assert metrics.figure("segment_window_examples", segment="folder", value="inbox") == len(examples)


def test_a_flag_sets_the_score_type(replay, save):
    examples = binary(200, score_of=lambda chance: 10 * chance - 5)
    Truth(examples, logits=True).check(replay(save("logits.csv", as_csv(examples)), "--score-type", "logit"))


def test_columns_per_class_and_one_hot_outcomes(replay, save):
    classes = ["win", "draw", "loss"]
    examples = multiclass(200, classes)
    rows = [{**example["scores"], **{f"was_{name}": float(example["actual"] == name) for name in classes}}
            for example in examples]
    config = save("matches.yaml", "fields: {scores: [win, draw, loss], actual: [was_win, was_draw, was_loss]}")
    Truth(examples, classes).check(replay(save("matches.csv", as_csv(rows)), "--config", config))


def test_an_ambiguous_date_asks_for_a_format(recalld, replay, save):
    path = save("dates.csv", "time,score,actual\n03/04/2024,0.9,1\n05/04/2024,0.1,0\n")
    result = recalld("replay", path)
    assert result.returncode != 0
    assert "--time-format" in result.stderr
    assert replay(path, "--time-format", "%d/%m/%Y").figure("window_examples") == 2


@pytest.mark.parametrize("encoding", ["utf-16", "latin-1"])
def test_another_encoding_is_named_as_the_cause(recalld, save, encoding):
    result = recalld("replay", save("export.csv", "model,score,actual\ncafé,0.9,1\n".encode(encoding)))
    assert result.returncode != 0
    assert "UTF-8" in result.stderr


def test_unknown_columns_are_listed_with_the_flags_to_map_them(recalld, save):
    result = recalld("replay", save("export.csv", "ground_truth,model_output\n1,0.9\n"))
    assert result.returncode != 0
    assert [word for word in ("ground_truth", "model_output", "--field") if word not in result.stderr] == []


def test_a_truncated_archive_is_an_error(recalld, save):
    result = recalld("replay", save("cut.csv.gz", FILES["compressed.csv.gz"][:-100]))
    assert result.returncode == 1
    assert "cut.csv.gz" in result.stderr


def test_a_missing_file_is_named(recalld, tmp_path):
    result = recalld("replay", tmp_path / "absent.csv")
    assert result.returncode in (1, 2)
    assert "absent.csv" in result.stderr
