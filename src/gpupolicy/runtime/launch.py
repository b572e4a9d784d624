"""Becomes the job."""

from __future__ import annotations

import errno
import os
import signal
import sys
from collections.abc import Mapping, Sequence

from gpupolicy.probes.interpreter import which
from gpupolicy.probes.site import text_or_empty
from gpupolicy.runtime.notices import printable, show

CANNOT_EXECUTE, NOT_FOUND = 126, 127
ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)  # those that the program handles


def become(command: Sequence[str], environ: Mapping[str, str]) -> int:
    """Replaces this process with the command. Returns only if it cannot, with the status that a shell would give."""
    if nvml := sys.modules.get("gpupolicy.probes.nvml"):
        nvml.abandon()  # or the job would inherit the probe that was started early
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except (OSError, ValueError, AttributeError):
            continue
    # Python ignores SIGPIPE and SIGXFSZ, and an ignored signal stays ignored across exec. A handled one would be lost
    # if it came just before exec, since Python runs its handlers later.
    handled = [number for number in ENDING_SIGNALS if callable(signal.getsignal(number))]
    before = {number: signal.signal(number, signal.SIG_DFL) for number in (signal.SIGPIPE, signal.SIGXFSZ, *handled)}
    try:
        try:
            os.execvpe(command[0], list(command), environ)
        except OSError as error:
            script = which(command[0], environ)
            if error.errno != errno.ENOEXEC or not script or _is_binary(script):
                raise
            os.execve("/bin/sh", ["sh", script, *command[1:]], environ)  # no shebang: as a shell would
    except (OSError, ValueError) as error:
        for number, handler in before.items():
            signal.signal(number, handler)
        if isinstance(error, FileNotFoundError | ValueError) or not command[0]:
            status = NOT_FOUND
            why = "its interpreter is not found" if which(command[0], environ) else "command not found"
        else:
            status = CANNOT_EXECUTE
            why = str(error.strerror)
        show([printable(f"{command[0]}: {why}")])
        return status


def _is_binary(path: str) -> bool:
    """As a shell tells it: by a NUL in the first line."""
    first_line = text_or_empty(path, 80).partition("\n")[0]
    return "\0" in first_line
