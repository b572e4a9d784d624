"""A probe's process. This imports next to nothing, so that one can be started before the rest of gpupolicy loads."""

from __future__ import annotations

import os
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

MARK = "gpupolicy-answer:"  # starts the answer's line, among whatever else a sitecustomize or a driver prints
_GRACE = 0.2  # how long a child gets to go; one that is stuck in the driver never does
_SIGKILL = 9
# Python's other variables, such as PYTHONMALLOC or PYTHONINSPECT, can stop an interpreter or keep it from ending.
_WHERE_MODULES_ARE = (
    *("PYTHONHOME", "PYTHONPATH", "PYTHONPLATLIBDIR", "PYTHONSAFEPATH", "PYTHONNOUSERSITE", "PYTHONUSERBASE"),
    *("PYTHONEXECUTABLE", "PYTHONUTF8", "PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX"),
)


def for_python(environ: Mapping[str, str]) -> dict[str, str]:
    """The environment for a Python that a probe starts: it finds the job's modules, and runs as it would by default."""
    return {
        name: value for name, value in environ.items() if name in _WHERE_MODULES_ARE or not name.startswith("PYTHON")
    }


class Process:
    """A command in a process group of its own, whose output goes into one pipe. Raises OSError if it cannot start."""

    def __init__(self, command: Sequence[str], environ: Mapping[str, str]) -> None:
        self.command = command
        self.environ = environ
        self.status: int | None = None
        self._gone = False
        self.output, written = os.pipe()
        streams = [
            (os.POSIX_SPAWN_DUP2, written, 1),
            (os.POSIX_SPAWN_DUP2, 1, 2),
            (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
        ]
        try:
            # Importing `subprocess` would cost a launch half a bare Python.
            self.id = os.posix_spawn(command[0], list(command), environ, file_actions=streams, setpgroup=0)
        except OSError:
            os.close(self.output)
            raise
        finally:
            os.close(written)

    def wait_briefly(self) -> None:
        """Gives the process a moment to end, and notes its status if it does."""
        end = time.monotonic() + _GRACE
        while not self._gone and time.monotonic() < end:
            try:
                ended, status = os.waitpid(self.id, os.WNOHANG)
            except ChildProcessError:  # with SIGCHLD ignored, nobody gets the status
                self._gone = True
                return
            if ended:
                self._gone, self.status = True, os.waitstatus_to_exitcode(status)
            else:
                time.sleep(0.0005)

    def end(self) -> None:
        """Kills the process and all that it has started, and gives it a moment to go."""
        self.kill()
        self.wait_briefly()

    def kill(self) -> None:
        """As `end`, without the wait."""
        try:  # noqa: SIM105
            os.killpg(self.id, _SIGKILL)
        except OSError:
            pass
        os.close(self.output)
