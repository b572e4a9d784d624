"""A job that is healthy without gpupolicy is as healthy with it."""

import subprocess
import sys
import sysconfig
import time

import pytest

from support.frameworks import install_small_torch
from support.program import gpupolicy, run, write_policy

pytestmark = pytest.mark.slow

CUDNN = "import torch; print(torch.backends.cudnn.enabled)"
NEEDS_THE_JOBS_PYTHON = "{id: r, when: {package.absent-here: absent}, then: {switches: {cudnn: off}}}"

RACE = """
import sys, threading, _random, time
chance = _random.Random(int(sys.argv[1]))
sys.setswitchinterval(1e-5)
names = ["json", "subprocess", "typing", "contextlib", "functools", "inspect", "atexit", "zlib", "re", "torch", "torch"]
seen = []

def load(name, delay):
    time.sleep(delay)
    module = __import__(name)
    if name == "torch":
        seen.append(module.backends.cudnn.enabled)

threads = [threading.Thread(target=load, args=(name, chance.random() / 100)) for name in names]
for thread in threads:
    thread.start()
load("torch", chance.random() / 100)
for thread in threads:
    thread.join()
print(*seen)
"""


@pytest.fixture
def deciding_late(tmp_path):
    """`gpupolicy apply` with a rule that only the job's own Python can settle."""
    policy = write_policy(tmp_path / "late.yaml", NEEDS_THE_JOBS_PYTHON)
    return lambda *words, **more: gpupolicy("apply", "--no-builtin", "--policy", policy, *words, cwd=tmp_path, **more)


def test_a_thread_that_imports_while_the_framework_does(apply, job_python):
    source = f"from threading import Thread; t = Thread(target=lambda: __import__('json')); t.start(); {CUDNN}"
    assert apply("--", job_python, "-c", source, timeout=60).stdout == "False\n"


def test_threads_that_race_imports_all_get_the_switch(apply, deciding_late, job_python, tmp_path):
    (tmp_path / "race.py").write_text(RACE)
    for launch, seeds in ((apply, 30), (deciding_late, 5)):
        done = launch("--", "sh", "-c", f"for seed in $(seq {seeds}); do {job_python} race.py $seed; done")
        assert done.stdout == "False False False\n" * seeds, done.stderr


def test_the_switch_is_set_where_a_race_has_broken_importlib(apply, job_python):
    source = f"import importlib; importlib._bootstrap = None; {CUDNN}"
    assert apply("--", job_python, "-c", source).stdout == "False\n"


EMBEDDER = r"""
#include <Python.h>
int main(int argc, char **argv) {
    FILE *runs = fopen("runs", "a");
    fputs("run\n", runs);
    fclose(runs);
    PyConfig config;
    PyConfig_InitPythonConfig(&config);
    PyConfig_SetBytesString(&config, &config.program_name, argv[0]);
    Py_InitializeFromConfig(&config);
    PyRun_SimpleString(getenv("SOURCE"));
    return Py_FinalizeEx();
}
"""


@pytest.fixture
def embedder(tmp_path):
    """A C program that embeds Python, and notes each of its starts in the file `runs`."""
    (tmp_path / "embedder.c").write_text(EMBEDDER)
    include, folder, version = map(sysconfig.get_config_var, ("INCLUDEPY", "LIBDIR", "LDVERSION"))
    libraries = [f"-L{folder}", f"-Wl,-rpath,{folder}", f"-lpython{version}", "-lm", "-rdynamic"]
    subprocess.run(["cc", f"-I{include}", "embedder.c", "-o", "embedder", *libraries], cwd=tmp_path, check=True)
    return tmp_path / "embedder"


def test_a_program_that_embeds_python_runs_once_and_is_cured(deciding_late, embedder, tmp_path):
    install_small_torch(tmp_path)
    done = deciding_late("--", embedder, env={"SOURCE": CUDNN, "PYTHONPATH": tmp_path, "PYTHONHOME": sys.base_prefix})
    assert (done.stdout, (tmp_path / "runs").read_text()) == ("False\n", "run\n"), done.stderr


def test_the_hook_is_no_part_of_the_jobs_coverage(apply, tmp_path):
    install_small_torch(tmp_path)
    (tmp_path / "job.py").write_text(f"{CUDNN}\nimport json\ntorch.optim.LBFGS().step(list)\n")
    assert apply("--", sys.executable, "-m", "coverage", "run", "job.py").stdout == "False\n"
    report = run(sys.executable, "-m", "coverage", "report", cwd=tmp_path).stdout
    assert [line.split()[0] for line in report.splitlines() if ".py" in line] == ["job.py", "torch/__init__.py"]


def test_a_frameworks_spec_can_be_copied_and_pickled(apply, job_python):
    source = f"""
import copy, importlib.util, pickle
spec = importlib.util.find_spec("torch")
print(*(type(each.loader).__name__ for each in (copy.deepcopy(spec), pickle.loads(pickle.dumps(spec)))))
{CUDNN}
"""
    done = apply("--", job_python, "-c", source)
    assert done.stdout.split() == ["SourceFileLoader", "SourceFileLoader", "False"], done.stderr


@pytest.mark.parametrize("variable", ["PYTHONMALLOC=of-a-newer-python", "PYTHONHOME=/nowhere", "PYTHONHASHSEED=x"])
def test_a_variable_for_the_jobs_python_does_not_reach_gpupolicys_own(deciding_late, job_python, variable):
    name, value = variable.split("=")
    done = deciding_late("--", "sh", "-c", f'{job_python} -c \'import os; os.environ["{name}"] = "{value}"; {CUDNN}\'')
    assert done.stdout == "False\n" and "could not" not in done.stderr


def test_the_time_grows_with_the_number_of_variables_and_no_faster(tmp_path):
    def seconds(count):
        variables = ", ".join(f"VARIABLE_{number}: {number}" for number in range(count))
        policy = write_policy(tmp_path / f"{count}.yaml", f"{{id: r, then: {{env: {{{variables}}}}}}}")
        start = time.monotonic()
        done = gpupolicy("apply", "--no-builtin", "--policy", policy, "--", "printenv", f"VARIABLE_{count - 1}")
        assert done.stdout == f"{count - 1}\n"
        return time.monotonic() - start

    assert seconds(10_000) < 8 * seconds(2_500)
