"""benchmarks/price.py, whose jobs shrink without a GPU. Its figures mean nothing here."""

import json
import sys

import pytest

from support.program import ROOT, python, run, write_policy

pytestmark = pytest.mark.slow


def test_each_job_takes_a_step():
    source = """
        import price, price_jobs
        for job in [*price.JOBS, price.SMALL_CALL]:
            print(job, getattr(price_jobs, job)(lambda model: model)()[0].isfinite().all().item())
    """
    done = python(source, env={"PYTHONPATH": ROOT / "benchmarks", "CUDA_VISIBLE_DEVICES": ""})
    assert done.stdout.count(" True\n") == 7, done.stderr


@pytest.mark.parametrize("job", ["attention", "llama_decoding"])
def test_a_job_is_timed_in_each_way(tmp_path, job):
    options = ["--jobs", job, "--routes", "eager", "--rounds", "2"]
    done = run(sys.executable, ROOT / "benchmarks/price.py", "measure", tmp_path / "price.json", *options)
    (row,) = json.loads((tmp_path / "price.json").read_text())["rows"]
    assert list(row["milliseconds"]) == ["bare", "bare again", "job-wide switch", "gpupolicy"]
    assert min(row["milliseconds"].values()) > 0
    assert done.returncode == (row["percent_slower"]["gpupolicy"] > 2)


def test_turns_in_one_process_show_what_a_rule_costs(tmp_path):
    """The rule sends each call to a slower kernel. That shows only if the bare turns are really bare."""
    rule = "{id: slow, during: {call: attention}, then: {switches: {flash_attention: off}}}"
    policy = write_policy(tmp_path / "slow.yaml", rule)
    options = ["--jobs", "small_attention_call", "--routes", "eager", "--rounds", "1"]
    command = (sys.executable, ROOT / "benchmarks/price.py", "measure", tmp_path / "price.json", *options)
    done = run(*command, env={"GPUPOLICY_PATH": policy})
    (row,) = json.loads((tmp_path / "price.json").read_text())["rows"]
    assert row["percent_slower"]["gpupolicy"] > 25
    assert done.returncode == 1
