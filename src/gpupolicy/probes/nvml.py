"""Starts `nvml_query.py`. A launch may do so ahead of need, and the driver then answers while gpupolicy loads."""

from __future__ import annotations

import os
import sys

from gpupolicy.probes.process import MARK, Process, for_python

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

_started_early: list[Process] = []
_ending: list[Process] = []


class _EarlyProcess(Process):
    """It takes milliseconds to let go of the driver, so the launch goes on meanwhile. `abandon` waits for it."""

    def end(self) -> None:
        self.kill()
        _ending.append(self)


def start_early(environ: Mapping[str, str]) -> None:
    """Asks for the devices now, if there is a driver. Call `abandon` before an exec."""
    if os.path.exists("/dev/nvidiactl"):
        try:  # noqa: SIM105
            _started_early.append(_EarlyProcess(*_command_for(["devices"], environ)))
        except OSError:
            pass  # the probe tries again, and reports it


def is_under_way() -> bool:
    """Whether the driver has been asked ahead of need, and nobody has waited for its answer yet."""
    return bool(_started_early)


def abandon() -> None:
    """Ends the early process if no rule needed it, and waits for it to go, so that the job does not inherit it."""
    while _started_early:
        _started_early.pop().end()
    while _ending:
        _ending.pop().wait_briefly()


def start(question: Sequence[str], environ: Mapping[str, str]) -> Process:
    """The process that answers the question."""
    command, variables = _command_for(question, environ)
    if _started_early and (_started_early[0].command, _started_early[0].environ) == (command, variables):
        return _started_early.pop()
    abandon()
    return Process(command, variables)


def _command_for(question: Sequence[str], environ: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
    script = os.path.join(os.path.dirname(__file__), "nvml_query.py")
    flags = "-SE" if sys.flags.ignore_environment else "-S"
    own_path = os.pathsep.join(entry for entry in sys.path if isinstance(entry, str))
    command = [_own_python(), flags, script, MARK, str(os.getpid()), own_path, *question]
    variables = for_python(environ)
    for name in ("PYTHONPATH", "PYTHONSAFEPATH"):
        variables.pop(name, None)
    return command, variables


def _own_python() -> str:
    """In a program that embeds Python, `sys.executable` is that program, and to start it would run the job twice."""
    if os.path.basename(sys.executable or "").startswith(("python", "pypy")) and not hasattr(sys, "frozen"):
        return sys.executable
    return os.path.join(sys.base_exec_prefix, "bin", "python{}.{}".format(*sys.version_info))
