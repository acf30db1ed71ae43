"""Only a record that fails validation is called damaged."""

import shutil

import pytest

from support.chat import ChatServer, shopkeeper
from support.models import play
from support.releases import unpack
from vendmarket.analysis import findings, load
from vendmarket.analysis.diagnosis import diagnose
from vendmarket.analysis.records.folders import find_runs
from vendmarket.analysis.records.validation import validate
from vendmarket.analysis.report import write_report
from vendmarket.harness import InputError
from vendmarket.harness.ladder import store_baselines


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    with ChatServer(shopkeeper) as server:
        folder = play(server, tmp_path_factory.mktemp("sound"), days=3).path
    store_baselines([folder])
    return folder


def test_a_bug_in_a_detector_is_not_blamed_on_the_record(sound, monkeypatch, tmp_path):
    monkeypatch.setitem(findings.DETECTORS, "idle_drift", lambda history: history.days[0].revnue)
    for use in (
        diagnose,
        lambda folder: load(folder).findings,
        lambda folder: write_report(folder, tmp_path / "a.html"),
    ):
        with pytest.raises(AttributeError, match="revnue"):
            use(sound)


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("events.jsonl", '"idle":', '"idel":', "'idle' is missing"),
        ("events.jsonl", '"net_worth":', '"net_worth":"?","was":', r"'net_worth' is '\?'"),
        ("llm.jsonl", '"trimmed":', '"trimed":', "'trimmed' is missing"),
        ("run.json", '"evaluated":', '"evaluted":', "its scenario does not match"),
        ("run.json", '"briefings":', '"briefing":', "'briefings' is missing"),
        ("result.json", '"forced_days":', '"forced":', "'firms.operator.forced_days' is missing"),
        ("baselines.json", '"scores": {', '"scores": {"idle": "high"}, "was": {', "'scores.idle' is 'high'"),
    ],
)
def test_damage_is_named_by_file_and_line(sound, tmp_path, name, old, new, cause):
    folder = shutil.copytree(sound, tmp_path / "run")
    if name == "events.jsonl":
        (folder / "result.json").unlink()
    text = (folder / name).read_text()
    (folder / name).write_text(text.replace(old, new))
    line = f", line {text[: text.index(old)].count(chr(10)) + 1}" if name.endswith(".jsonl") else ""
    with pytest.raises(InputError, match=f"{name}{line}: The file is damaged: {cause}"):
        diagnose(folder)


def test_a_number_that_fits_no_frame_is_damage(sound, tmp_path):
    log = shutil.copytree(sound, tmp_path / "run") / "llm.jsonl"
    log.write_text(log.read_text().replace('"trimmed":', f'"trimmed":{10**30}', 1))
    with pytest.raises(InputError, match="line 1: The file is damaged: 'trimmed' holds"):
        len(load(log.parent).llm_calls)


@pytest.mark.slow
def test_the_runs_of_an_earlier_release_are_sound(tmp_path):
    for run in find_runs(unpack("0.1.0", tmp_path)):
        validate(run)
