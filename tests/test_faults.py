"""Whatever is broken around it, gpupolicy is not the reason that a job dies."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support.hardware import H100, install
from support.probing import NODES, RX7900, UNPRIVILEGED, kfd, write
from support.program import GPUPOLICY, ROOT, as_json, gpupolicy, python, run, write_policy

pytestmark = pytest.mark.slow

JOB = ["--", "/bin/sh", "-c", 'echo "ran ${ON_GPU-no} ${WITH_PACKAGE-no}"']
SLACK = 8  # seconds, for a busy machine


@pytest.fixture
def apply(tmp_path):
    """`apply` with one rule on the GPU and one on a package."""
    policy = write_policy(
        tmp_path / "policy.yaml",
        "{id: on-gpu, when: {any_gpu: {vendor: nvidia}, gpu_count: '>0'}, then: {env: {ON_GPU: gpu}}}",
        "{id: with-package, when: {package.pytest: present}, then: {env: {WITH_PACKAGE: package}}}",
    )
    return ["apply", "--no-builtin", "--policy", policy, "--root", tmp_path]


@pytest.fixture
def tag(tmp_path):
    """A variable that marks this test's processes. None may outlive the test."""
    variables = {"FAULT_TEST": str(tmp_path)}
    yield variables
    wait_for(lambda: not tagged(variables), seconds=SLACK)


def tagged(variables):
    entry, found = "FAULT_TEST={FAULT_TEST}\0".format(**variables).encode(), []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            found += [process] * (entry in (process / "environ").read_bytes())
    return found


def wait_for(condition, seconds=60):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.02)


def in_the_driver(variables):
    with contextlib.suppress(OSError):
        return any("libnvidia-ml" in (process / "maps").read_text() for process in tagged(variables))


def start(*arguments, env, **options):
    def default_signals():  # a test run in the background inherits some of them ignored
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)

    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    command = [*GPUPOLICY, *map(str, arguments)]
    return subprocess.Popen(command, env=os.environ | env, preexec_fn=default_signals, **options)


def starts_in_doubt(apply, env, why, output):
    began = time.monotonic()
    done = gpupolicy(*apply, *JOB, env=env)
    assert time.monotonic() - began < float(env.get("GPUPOLICY_TIMEOUT", 10)) + SLACK
    assert (done.returncode, done.stdout) == (0, output), done.stderr
    assert all(line.startswith("gpupolicy: ") for line in done.stderr.splitlines())
    assert any("undecided" in line and why in line for line in done.stderr.splitlines()), done.stderr


@pytest.mark.parametrize(
    ("fault", "why"),
    [
        ("init:hang", "1 s (GPUPOLICY_TIMEOUT)"),
        ("init:spin", "1 s (GPUPOLICY_TIMEOUT)"),
        ("init:crash", "the NVIDIA driver crashed with signal 11"),
        ("memory@1:crash", "the NVIDIA driver crashed with signal 11"),
        ("init:18", "version mismatch"),
        ("init:4", "Insufficient Permissions"),
        ("count:999", "Unknown Error"),
        ("handle@1:15", "GPU 1: NVML reports: GPU is lost"),
    ],
)
def test_a_sick_driver(nvidia, apply, tag, fault, why):
    env = nvidia(H100, H100, fault=fault) | tag | ({"GPUPOLICY_TIMEOUT": "1"} if "TIMEOUT" in why else {})
    starts_in_doubt(apply, env, why, "ran no package\n")


def test_strict_stops_the_job(nvidia, apply, tag):
    done = gpupolicy(*apply, "--strict", *JOB, env=nvidia(H100, fault="name:hang") | tag | {"GPUPOLICY_TIMEOUT": "1"})
    assert (done.returncode, done.stdout) == (3, "")
    assert "stopped by --strict" in done.stderr


def test_the_catalogue_changes_nothing_when_the_driver_fails(nvidia):
    plan = as_json(gpupolicy("explain", "--format", "json", env=nvidia(H100, fault="init:18")))
    assert (plan["env"], plan["switches"], plan["refusals"]) == ({}, {}, [])
    assert "undecided" in {rule["status"] for rule in plan["rules"]}


def test_a_crashing_driver_spares_a_python_caller_and_leaves_no_core_file(nvidia, tmp_path):
    source = """
        import resource, gpupolicy
        resource.setrlimit(resource.RLIMIT_CORE, (resource.getrlimit(resource.RLIMIT_CORE)[1],) * 2)
        print(gpupolicy.detect().to_dict()["unknown"]["gpus"])
    """
    done = python(source, env=nvidia(H100, fault="init:crash"), cwd=tmp_path)
    assert (done.stdout, list(tmp_path.iterdir())) == ("the NVIDIA driver crashed with signal 11\n", [])


def test_an_unreadable_kfd_node(nvidia, apply, tmp_path):
    write(kfd(tmp_path, RX7900) / NODES / "1/properties")
    starts_in_doubt(apply, nvidia(), "1/properties has no simd_count", "ran no package\n")


def test_broken_metadata(nvidia, apply, empty_python):
    install(empty_python[1], "pytest", "8.0", {"pytest-8.0.dist-info/METADATA": "\0"})
    starts_in_doubt([*apply, "--python", empty_python[0]], nvidia(H100), "gives no version", "ran gpu no\n")


@pytest.mark.parametrize(
    ("script", "why"),
    [
        ("sleep 1000 & sleep 1000", "1 s (GPUPOLICY_TIMEOUT)"),
        ("echo 'No module named encodings' >&2; exit 1", "status 1 and gave no answer: No module named encodings"),
        ("kill -SEGV $$", "crashed with signal 11"),
        ("exec >&- 2>&-; sleep 1000", "closed its output"),
        ("echo 'gpupolicy-answer:{'", "cannot be read"),
        ("echo gpupolicy-answer:7", "the probe failed"),
        (None, "could not be started: No such file"),
    ],
)
def test_a_job_interpreter_that_hangs_or_fails(nvidia, apply, tag, tmp_path, script, why):
    if script:
        write(tmp_path / "python", f"#!/bin/sh\nulimit -c 0\n{script}\n", 0o755)
    env = nvidia(H100) | tag | ({"GPUPOLICY_TIMEOUT": "1"} if "TIMEOUT" in why else {})
    starts_in_doubt([*apply, "--python", tmp_path / "python"], env, why, "ran gpu no\n")


def test_a_job_interpreter_that_chatters_and_never_exits_has_still_answered(nvidia, apply, tag, empty_python):
    install(empty_python[1], "pytest", "8.0")
    write(
        empty_python[1] / "noisy.pth",
        "import atexit, time; print('x' * 10**6, end=''); atexit.register(time.sleep, 999)",
    )
    done = gpupolicy(*apply, "--python", empty_python[0], *JOB, env=nvidia(H100) | tag)
    assert done.stdout == "ran gpu package\n"


@pytest.mark.parametrize(
    "probe",
    [
        "facts.vendors.nvidia.Nvidia.survey",
        "facts.vendors.nvidia.cuda_selection",
        "facts.vendors.amd.Amd.survey",
        "probes.packages.distributions_in",
        "probes.packages.metadata_version",
        "probes.libraries.read",
        "probes.toolkit.read",
        "probes.host.first_line",
    ],
)
def test_an_exception_in_a_probe_makes_its_facts_unknown(nvidia, monkeypatch, probe):
    from gpupolicy import decide, detect

    for name, text in nvidia(H100).items():
        monkeypatch.setenv(name, text)
    monkeypatch.setattr(f"gpupolicy.{probe}", lambda *arguments, **options: 1 / 0)
    assert "the probe failed: ZeroDivisionError: division by zero" in detect().to_dict()["unknown"].values()
    assert decide().to_dict()["refusals"] == []


@pytest.mark.parametrize("with_ours", [False, True])
def test_a_pythonpath_that_shadows_what_we_import(nvidia, apply, tmp_path, with_ours):
    names = "yaml pydantic packaging pynvml typing_extensions json argparse typing subprocess ctypes signal resource"
    for name in names.split():
        write(tmp_path / f"job/{name}.py", "raise SystemExit('the job has its own')")
    # pydantic imports the plugins that any distribution on the path declares.
    entry_points = {"plugin-1.dist-info/entry_points.txt": "[pydantic]\nown = own_plugin:plugin\n"}
    install(tmp_path / "job", "plugin", "1", entry_points | {"own_plugin.py": "raise SystemExit('a plugin')"})
    path = ":".join([f"{tmp_path}/job", *[str(Path(pytest.__file__).parents[1])] * with_ours])
    env = nvidia(H100) | {"PYTHONPATH": path, "XDG_CACHE_HOME": tmp_path / "cold"}
    job = ["/bin/sh", "-c", "echo $ON_GPU $WITH_PACKAGE $PYTHONPATH; env | grep PYDANTIC"]
    done = gpupolicy(*apply, "--python", sys.executable, "--", *job, env=env)
    assert done.stdout == f"gpu package {path}\n", done.stderr


@pytest.mark.parametrize("home", [None, "/nonexistent", "/dev/null", "read-only"])
def test_no_home(nvidia, apply, tmp_path, home):
    if home == "read-only":
        (home := tmp_path / home).mkdir(0o500)
    done = run(*UNPRIVILEGED, *GPUPOLICY, *apply, "-q", *JOB, env=nvidia(H100) | {"HOME": home, "XDG_CACHE_HOME": None})
    assert (done.returncode, done.stdout, done.stderr) == (0, "ran gpu package\n", "")


@pytest.mark.parametrize(
    "trouble",
    [
        "ulimit -f 0",  # no file can grow, as on a full disk
        "exec 2>/dev/full",
        "exec 2>&-",
        "exec <&- 2>&-",
        "mkdir gone; cd gone; rmdir ../gone",
        "trap '' CHLD",
    ],
)
def test_the_job_starts_in_a_poor_process(nvidia, apply, tmp_path, trouble):
    env = nvidia(H100) | {"XDG_CACHE_HOME": tmp_path / "cold"}
    launch = [*GPUPOLICY, *apply, "--report", "/dev/full", *JOB]
    done = run("bash", "-c", f'{trouble}; exec "$@"', "bash", *launch, env=env, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "ran gpu package\n"), done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("detect >/dev/full", "gpupolicy: error: cannot write the output: No space left on device\n"),
        ("detect >&-", "gpupolicy: error: standard output is closed\n"),
        ("detect --machine none 2>/dev/full", ""),
        ("detect --machine none 2>&-", ""),
    ],
)
def test_output_that_cannot_be_written(line, message):
    done = run("bash", "-c", f'exec "$@" {line}', "bash", *GPUPOLICY, env={"PYTHONUNBUFFERED": None})
    assert (done.returncode, done.stdout, done.stderr) == (2, "", message)


def test_a_closed_pipe(nvidia, apply):
    reader, writer = os.pipe()
    os.close(reader)
    printing, launching = start("detect", env={}, stdout=writer), start(*apply, *JOB, env=nvidia(H100), stderr=writer)
    os.close(writer)
    assert (printing.communicate(timeout=60)[1], printing.returncode) == ("", -signal.SIGPIPE)
    assert (launching.communicate(timeout=60)[0], launching.returncode) == ("ran gpu package\n", 0)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_during_a_probe_ends_the_launch_and_the_probe(nvidia, apply, tag, number):
    launch = start(*apply, *JOB, env=nvidia(H100, fault="init:hang") | tag | {"GPUPOLICY_TIMEOUT": "100"})
    wait_for(lambda: in_the_driver(tag))
    launch.send_signal(number)
    assert (launch.communicate(timeout=60), launch.returncode) == (("", ""), -number)


def test_a_hung_probe_ends_itself_when_the_launch_is_killed(nvidia, apply, tag):
    launch = start(*apply, *JOB, env=nvidia(H100, fault="init:hang") | tag | {"GPUPOLICY_TIMEOUT": "4"})
    wait_for(lambda: in_the_driver(tag))
    launch.kill()
    assert launch.communicate(timeout=60) == ("", "")


def test_an_internal_error_is_one_line():
    source = """
        import gpupolicy.__main__, gpupolicy.cli.detect
        gpupolicy.cli.detect.run = lambda *arguments: 1 / 0
        gpupolicy.__main__.main()
    """
    done = python(source, "detect", cwd=ROOT)
    assert (done.returncode, done.stderr) == (
        2,
        "gpupolicy: error: internal error: ZeroDivisionError: division by zero\n",
    )


def test_64_launches_at_once(nvidia, apply, tag, tmp_path):
    # They share a cold cache and one report. Waiting for a processor must not use up the time limit.
    env = nvidia(H100) | tag | {"XDG_CACHE_HOME": str(tmp_path / "cold"), "GPUPOLICY_TIMEOUT": "2"}
    options = ["-q", "--python", sys.executable, "--report", tmp_path / "report"]
    launches = [start(*apply, *options, *JOB, env=env) for _ in range(64)]
    assert [launch.communicate(timeout=400) for launch in launches] == [("ran gpu package\n", "")] * 64
    assert [json.loads(line)["status"] for line in (tmp_path / "report").read_text().splitlines()] == [0] * 64


def test_with_dash_e_the_job_s_python_variables_cannot_break_the_launch(tmp_path):
    command = [sys.executable, "-E", "-m", "gpupolicy", "apply", "--", "printenv", "PYTHONHOME"]
    assert run(*command, env={"PYTHONHOME": tmp_path}).stdout == f"{tmp_path}\n"


EARLY = """
import os, sys
exists, spawn = os.path.exists, os.posix_spawn
os.path.exists = lambda path: path == "/dev/nvidiactl" or exists(path)

def announced(*arguments, **options):
    print("late" if "gpupolicy.planner" in sys.modules else "early", file=sys.stderr)
    return spawn(*arguments, **options)

os.posix_spawn = announced
from gpupolicy.__main__ import main
main()
"""


def test_the_driver_is_asked_once_while_gpupolicy_loads(nvidia, apply):
    done = python(EARLY, *apply, "-q", *JOB, env=nvidia(H100))
    assert (done.stdout, done.stderr) == ("ran gpu package\n", "early\n")


def test_the_job_does_not_inherit_an_early_probe_that_no_rule_needed(nvidia, tag):
    job = ["sh", "-c", "read children </proc/$$/task/$$/children; echo [$children]"]
    done = python(EARLY, "apply", "--no-builtin", "--", *job, env=nvidia(H100, fault="init:hang") | tag)
    assert (done.stdout, done.stderr) == ("[]\n", "early\n")


def test_the_job_does_not_inherit_an_early_probe_that_has_answered(nvidia, apply):
    job = ["sh", "-c", "read children </proc/$$/task/$$/children; echo [$children]"]
    done = python(EARLY, *apply, "-q", "--", *job, env=nvidia(H100))
    assert (done.stdout, done.stderr) == ("[]\n", "early\n")


def test_the_catalogue_decides_the_same_whether_or_not_the_driver_is_asked_early(nvidia):
    arguments = ("apply", "--python", sys.executable, "--workload", "precision=exact")
    early, late = python(EARLY, *arguments, env=nvidia(H100)), gpupolicy(*arguments, env=nvidia(H100))
    assert "early" in early.stderr and "NVIDIA_TF32_OVERRIDE" in early.stdout
    assert early.stdout == late.stdout
