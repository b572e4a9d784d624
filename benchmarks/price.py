"""What gpupolicy costs jobs that have no bug, beside what a job-wide switch costs them.

    python benchmarks/price.py measure docs/price.json      # on a GPU with 80 GiB; exits 1 if a job loses over 2%
    python benchmarks/price.py plot docs/price.json docs/price.png

Each job runs in four processes, with compile caches of their own. They get ready side by side, and then take short
turns, one at a time. Two of them are bare: the gap between those is the noise of the method.

Two processes of a job whose time is all Python's differ by 10% and more. So those jobs take all their turns in one
process, with gpupolicy's function for attention or with torch's own. Their turns are shorter and more numerous, since a
CPU's speed drifts from one moment to the next.
"""

import argparse
import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import gpupolicy
from gpupolicy.checks.verify.price import TimedJob, percent_slower, take_turns
from gpupolicy.checks.verify.reproducers.stopwatch import seconds_for

JOBS = {
    "attention": "Attention alone",
    "llama_training": "Llama, training",
    "llama_decoding": "Llama, decoding",
    "vision_transformer": "Vision transformer",
    "convolutional_network": "Convolutional network",
    "vision_transformer_at_risk": "Vision transformer at a\nlength that needs a cure",
}
AT_RISK = "vision_transformer_at_risk"  # shown, and not judged
SMALL_CALL = "small_attention_call"  # judged in microseconds, and only eagerly
BOUND_BY_PYTHON = [("llama_decoding", "eager"), (SMALL_CALL, "eager")]
MOST_PERCENT, MOST_MICROSECONDS = 2, 5
SECONDS_PER_TURN, SECONDS_TO_GET_READY = 0.03, 300
SECONDS_PER_SHORT_TURN, SHORT_ROUNDS_PER_ROUND = 0.005, 30

APPLY = [sys.executable, "-m", "gpupolicy", "apply"]
JOB_WIDE_POLICY = {"version": 1, "rules": [{"id": "job-wide", "then": {"switches": {"cudnn_attention": False}}}]}
WAYS = ("bare", "bare again", "job-wide switch", "gpupolicy")


def launchers(folder):
    """What stands before the job's command, for each way of running it."""
    policy = Path(folder, "job-wide.yaml")
    policy.write_text(json.dumps(JOB_WIDE_POLICY))
    return {
        "bare": [],
        "bare again": [],
        "job-wide switch": [*APPLY, "--no-builtin", "--policy", str(policy), "--"],
        "gpupolicy": [*APPLY, "--strict", "--"],
    }


def start(launcher, job, route, folder):
    command = [*launcher, sys.executable, str(Path(__file__).with_name("price_jobs.py")), job, route]
    environ = {
        **os.environ,
        "TORCHINDUCTOR_CACHE_DIR": tempfile.mkdtemp(dir=folder),
        "TRITON_CACHE_DIR": os.path.join(folder, "triton"),  # keyed by a kernel's source, so safe to share
        "TORCHINDUCTOR_COMPILE_THREADS": "1",
        "OMP_NUM_THREADS": "1",
    }
    return contextlib.closing(TimedJob(command, environ, SECONDS_TO_GET_READY))


def timed_row(job, route, turn_takers, rounds, seconds_per_turn=SECONDS_PER_TURN):
    times = dict(zip(WAYS, take_turns(turn_takers, rounds, seconds_per_turn), strict=True))
    return {
        "job": job,
        "route": route,
        "milliseconds": {way: round(1000 * statistics.median(times[way]), 5) for way in times},
        "percent_slower": {way: round(percent_slower(times[way], times["bare"]), 2) for way in times},
    }


def measure_in_processes(jobs, route, rounds):
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as running:
        ways = launchers(folder)
        processes = {
            job: [running.enter_context(start(launcher, job, route, folder)) for launcher in ways.values()]
            for job in jobs
        }
        for group in processes.values():
            for process in group:
                process.wait_until_warm()
        for job, group in processes.items():
            yield timed_row(job, route, group, rounds)


def measure_in_one_process(job, route, rounds):
    """Under `apply`, a process still has torch's own function, so it can take bare turns too."""
    command = [*APPLY, "--strict", "--", sys.executable, __file__, "turns", job, route, str(rounds)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()[-1])


class StepWith:
    """Takes its turn in this process, with one function for attention."""

    def __init__(self, step, attend, switches):
        self.step, self.attend, self.switches = step, attend, switches

    def wait_until_warm(self):
        self.seconds_per_step(3)

    def seconds_per_step(self, steps):
        from torch.nn import functional

        functional.scaled_dot_product_attention = self.attend
        with gpupolicy.override(**self.switches):
            seconds_for(self.step, 3)
            return seconds_for(self.step, steps) / steps


def turns(arguments):
    import price_jobs
    import torch

    step = price_jobs.build(arguments.job, arguments.route)
    guarded = torch.nn.functional.scaled_dot_product_attention
    front = getattr(torch, "_gpupolicy_attention_front", None)  # without a GPU, no built-in rule makes one
    bare = front.original if front else guarded
    ways = [(bare, {}), (bare, {}), (bare, {"cudnn_attention": False}), (guarded, {})]
    turn_takers = [StepWith(step, *way) for way in ways]
    row = timed_row(arguments.job, arguments.route, turn_takers, arguments.rounds, SECONDS_PER_SHORT_TURN)
    if "AutogradCUDA" in torch._C._dispatch_dump("aten::scaled_dot_product_attention"):
        sys.exit("the guard is in the dispatcher, so the bare turns were not bare")
    print(json.dumps(row))
    return 0


def measure_all(jobs, routes, rounds):
    for route in routes:
        apart = [job for job in jobs if job in JOBS and (job, route) not in BOUND_BY_PYTHON]
        yield from measure_in_processes(apart, route, rounds)
    for job, route in BOUND_BY_PYTHON:
        if job in jobs and route in routes:
            yield measure_in_one_process(job, route, SHORT_ROUNDS_PER_ROUND * rounds)


def microseconds_added(row):
    return 10 * row["milliseconds"]["bare"] * row["percent_slower"]["gpupolicy"]


def is_too_slow(row):
    if row["job"] == SMALL_CALL:
        return microseconds_added(row) > MOST_MICROSECONDS
    return row["job"] != AT_RISK and row["percent_slower"]["gpupolicy"] > MOST_PERCENT


def describe_machine():
    import torch

    return f"{torch.cuda.get_device_name() if torch.cuda.is_available() else 'CPU'}, torch {torch.__version__}"


def measure(arguments):
    rows = []
    for row in measure_all(arguments.jobs, arguments.routes, arguments.rounds):
        rows.append(row)
        changes = "  ".join(f"{way} {percent:+6.1f}%" for way, percent in list(row["percent_slower"].items())[1:])
        added = f"  ({microseconds_added(row):+.1f} us)" if row["job"] == SMALL_CALL else ""
        print(f"{row['job']:27} {row['route']:9} {row['milliseconds']['bare']:8.3f} ms  {changes}{added}", flush=True)
    document = {"machine": describe_machine(), "rounds": arguments.rounds, "rows": rows}
    arguments.json.write_text(json.dumps(document, indent=1) + "\n")
    return 1 if any(map(is_too_slow, rows)) else 0


def plot(arguments):
    from matplotlib.figure import Figure

    document = json.loads(arguments.json.read_text())
    colours = {"bare": "#9aa0a6", "job-wide switch": "#d9622b", "gpupolicy": "#1a73b8"}
    figure = Figure(figsize=(10, 5), layout="constrained")
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    for panel, route, title in zip(panels, ("eager", "compiled"), ("Eager", "torch.compile"), strict=True):
        rows = [row for row in document["rows"] if row["route"] == route and row["job"] in JOBS]
        for offset, (way, colour) in enumerate(colours.items(), -1):
            percents = [row["percent_slower"][way] for row in rows]
            places = [list(JOBS).index(row["job"]) + 0.27 * offset for row in rows]
            bars = panel.barh(places, [100 + percent for percent in percents], 0.25, color=colour, label=way)
            if way != "bare":
                panel.bar_label(bars, [f"{percent:+.1f}%" for percent in percents], padding=3, fontsize=9)
        panel.set(title=title, xlabel="Time of a step, as % of bare (shorter is better)")
        panel.set_yticks(range(len(JOBS)), JOBS.values())
        panel.spines[["top", "right"]].set_visible(False)
        panel.margins(x=0.15)
    panels[0].invert_yaxis()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    figure.suptitle(f"What the cures cost a job ({document['machine']})")
    figure.savefig(arguments.png, dpi=110)
    return 0


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    measuring = commands.add_parser("measure")
    measuring.add_argument("json", type=Path)
    measuring.add_argument("--jobs", nargs="+", choices=[*JOBS, SMALL_CALL], default=[*JOBS, SMALL_CALL])
    measuring.add_argument("--routes", nargs="+", choices=["eager", "compiled"], default=["eager", "compiled"])
    measuring.add_argument("--rounds", type=int, default=24)
    measuring.set_defaults(run=measure)
    plotting = commands.add_parser("plot")
    plotting.add_argument("json", type=Path)
    plotting.add_argument("png", type=Path)
    plotting.set_defaults(run=plot)
    taking_turns = commands.add_parser("turns", help="what `measure` runs for a job that is bound by Python")
    taking_turns.add_argument("job")
    taking_turns.add_argument("route")
    taking_turns.add_argument("rounds", type=int)
    taking_turns.set_defaults(run=turns)
    arguments = parser.parse_args()
    return arguments.run(arguments)


if __name__ == "__main__":
    sys.exit(main())
