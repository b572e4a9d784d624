"""The one way from a request to what is to be done. The command line, the Python call and `verify` all take it."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence

from gpupolicy.engine.obstacles import NO_OBSTACLES, Obstacles
from gpupolicy.engine.plan import Decision, Note, Verdict
from gpupolicy.facts.machine import Altered, Changes, changed
from gpupolicy.facts.readings import Devices, Gpu
from gpupolicy.facts.vendors import DEVICE_VARIABLES
from gpupolicy.frameworks import ADAPTER_VARIABLES, BUILDS, HOOKED, LIBRARIES
from gpupolicy.planner import Planner
from gpupolicy.policy.model import Policy
from gpupolicy.quick_typing import TYPE_CHECKING, NamedTuple
from gpupolicy.runtime import state

if TYPE_CHECKING:
    from gpupolicy.runtime.hook.orders import Orders, Redecision
    from gpupolicy.runtime.speech import Line


class Manner(NamedTuple):
    """How a plan is applied."""

    strict: bool = False
    quiet: bool = False
    dry: bool = False  # it is only told
    in_prolog: bool = False  # the job's Python is always a guess there, and each line lands in the job's output
    is_imported: Callable[[str], bool] = lambda module: False  # where the job is this process
    started: bool = False  # the hook asks, for a Python of a running job
    # From the plan that the process already has:
    strict_hook: bool = False
    said: Sequence[int] = ()  # see Orders
    follows_gpus: bool = False  # see Redecision


PLAIN = Manner()
_MOST_SAID = 1000  # the orders must fit in one variable
_NEEDED_ON_A_GPU = (
    *("engine.actions", "facts.derived", "facts.of_torch", "probes.fit.cures", "probes.host", "probes.launchers"),
    *("probes.libcuda", "probes.toolkit", "runtime.command", "runtime.hook.python", "runtime.hook_orders"),
)


class Application(NamedTuple):
    """All that applying a decision comes to. Nothing is done yet."""

    decision: Decision
    changes: Changes = {}  # to the environment as it is now; they take back an outer plan, and hold the hook's orders
    lines: Sequence[str] = ()  # for this process to say
    objections: Sequence[str] = ()  # why the job must not start


def prepare(
    planner: Planner, policy: Policy, obstacles: Obstacles = NO_OBSTACLES, manner: Manner = PLAIN
) -> Application:
    """Decides once, and works out the variables, the hook's orders and the words."""
    nvml = sys.modules.get("gpupolicy.probes.nvml")
    if nvml and nvml.is_under_way() and planner.choices.builtin:
        _work_ahead(planner, policy)
    decision = planner.decide(policy, obstacles)
    is_guess = planner.probes.python_was_read and planner.probes.interpreter.guessed
    if not (decision.effects or decision.messages or decision.undecided() or is_guess or manner.started):
        changes, notes = _changes(planner, decision, None, obstacles, manner)
        if not notes:  # the usual case without a GPU, which is spared the imports below
            return Application(decision, {} if manner.dry else changes)
    return _prepare_in_full(planner, decision, obstacles, manner)


def _work_ahead(planner: Planner, policy: Policy) -> None:
    """The driver is slow to answer, so what every launch on a GPU needs is done meanwhile."""
    if any(planner.base.get(name) == "" for name in DEVICE_VARIABLES):
        return
    for module in _NEEDED_ON_A_GPU:
        __import__(f"gpupolicy.{module}")
    for fact in (*BUILDS, *(f"{library}.version" for library in LIBRARIES)):
        planner.machine.read(fact)
    # Asking for a GPU's rules builds them. Those that need no more than the vendor hold for any that is found.
    some_gpu = Gpu("0", {"vendor": "nvidia"}, unknown={})
    policy.possible_rules(Altered(planner.machine, {}, Devices((some_gpu,))))


def _prepare_in_full(planner: Planner, decision: Decision, obstacles: Obstacles, manner: Manner) -> Application:
    from gpupolicy.probes.job import is_first_on_node
    from gpupolicy.runtime.hook.orders import checksum
    from gpupolicy.runtime.hook_orders import orders_for
    from gpupolicy.runtime.speech import Line, lines_of

    redecision = _redecision(planner, decision, manner)
    asks_again = bool(redecision and redecision.command) and not obstacles.of_command().no_hook
    undecided = [each for each in decision.undecided() if not (asks_again and _is_left_to_the_hook(each, manner))]
    now, waiting = _now_and_later(lines_of(decision, undecided, manner.dry), obstacles, manner)

    orders = orders_for(_as_if_hooked(decision, obstacles), waiting, redecision, changed(planner.base, decision.env))
    is_first = is_first_on_node(planner.environ)
    # A probe may fail on one rank alone, and then only that rank knows that its cures are lost.
    heard = [line for line in now if is_first or line.kind == "undecided"]
    texts = [line.spoken(manner.dry) for line in heard if not (manner.quiet and line.kind == "acted")]
    texts = [text for text in texts if checksum(text) not in manner.said]
    manner = manner._replace(said=[*manner.said, *map(checksum, texts)][-_MOST_SAID:])
    orders = orders._replace(said=manner.said, strict=manner.strict or manner.strict_hook, quiet=manner.quiet)

    changes, notes = _changes(planner, decision, orders if orders.modules else None, obstacles, manner)
    stuck = [Line("not_applied", None, note.message) for note in notes]
    texts += [line.spoken() for line in stuck if is_first]
    if manner.dry:
        return Application(decision.with_notes(notes), lines=texts)
    objections = [text for line in (*now, *stuck) if (text := line.objection(manner.strict))]
    return Application(decision.with_notes(notes), changes, texts, objections)


def _as_if_hooked(decision: Decision, obstacles: Obstacles) -> Decision:
    """Where one Python of the job will not load the hook, another still may, so the orders go out all the same."""
    from gpupolicy.engine.effects import APPLIED

    no_hook = obstacles.of_command().no_hook if any(effect.needs_hook for effect in decision.effects) else None
    effects = [each._replace(fate=APPLIED) if each.fate.reason == no_hook else each for each in decision.effects]
    return decision._replace(effects=effects)


def _now_and_later(lines: Sequence["Line"], obstacles: Obstacles, manner: Manner) -> tuple[list["Line"], list["Line"]]:
    """The lines to say now, and those that the hook says if the job imports what they are about."""
    now, later = [], []
    for line in lines:
        if not line.modules or any(map(manner.is_imported, line.modules)):
            now.append(line)
        elif manner.dry:
            now.append(line._replace(text=f"{line.text} (If the job imports {' or '.join(line.modules)}.)"))
        elif not (no_hook := obstacles.of_command().no_hook):
            later.append(line)
        elif line.kind == "refusal":  # it holds only in a Python of the job that does load the hook
            now.append(line._replace(kind="warning", text=f"{line.text} (Not refused, since {no_hook}.)"))
            later.append(line)
        else:
            now.append(line)
    return now, later


def _is_left_to_the_hook(verdict: Verdict, manner: Manner) -> bool:
    """The job's real Python settles what a guess leaves open. Until then, only a user's own rule is worth a line."""
    return verdict.outcome.guessed and (verdict.rule.builtin or manner.in_prolog)


def _redecision(planner: Planner, decision: Decision, manner: Manner) -> "Redecision | None":
    """How the hook gets a new plan in another Python. None where no plan could differ, or none is worth the wait."""
    from gpupolicy.facts.readings import NoAnswer
    from gpupolicy.runtime.hook.orders import Redecision, framework_folders
    from gpupolicy.runtime.hook.python import own_python

    probes = planner.probes
    if planner.request.assignments or not (probes.python_was_read or manner.follows_gpus):
        return None
    verdicts = decision.evaluated.values()
    waits_for_import = [verdict for verdict in verdicts if verdict.acts and verdict.rule.on_import]
    uses_hook = waits_for_import or any(effect.needs_hook for effect in decision.effects)
    if not (uses_hook or probes.interpreter.guessed or manner.started or manner.follows_gpus):
        return None

    prefix, folders = "", []
    if not isinstance(probes.packages, NoAnswer):
        prefix, folders = probes.packages.layout.prefix, framework_folders(probes.packages.layout.path, HOOKED)
    python = own_python()
    if planner.choices.piped or not python:  # in another Python the hook keeps this plan, and says so
        return Redecision(prefix, (), {}, folders)
    if any(map(_may_change_in_the_job, verdicts)):
        prefix = ""
    main = os.path.join(os.path.dirname(os.path.abspath(__file__)), "__main__.py")
    command = [python, main, "apply", "--for-hook", "--root", os.path.abspath(planner.request.root)]
    if manner.strict or manner.strict_hook:
        command.append("--strict")
    if manner.quiet:
        command.append("--quiet")
    own = {name: value for name, value in os.environ.items() if name.startswith("PYTHON") and name != "PYTHONPATH"}
    return Redecision(prefix, command, own, folders, manner.follows_gpus)


def _may_change_in_the_job(verdict: Verdict) -> bool:
    """Whether even the same Python should ask again: a guess has left the rule open, or the job may mend its cause."""
    if verdict.acts and verdict.rule.then.refuse:
        return verdict.outcome.guessed or bool(verdict.rule.on_import)
    return verdict.outcome.guessed and verdict.status == "undecided"


def _changes(
    planner: Planner, decision: Decision, orders: "Orders | None", obstacles: Obstacles, manner: Manner
) -> tuple[dict[str, str | None], list[Note]]:
    """All that must change in the environment as it is now, and a note on each change that cannot."""
    wanted = dict(decision.env)
    if decision.settings:
        from gpupolicy.engine.settings import setting_variables

        wanted |= setting_variables(decision.settings)
    if orders:
        path = changed(planner.base, wanted).get("PYTHONPATH")
        wanted["PYTHONPATH"] = f"{state.BOOT}{os.pathsep}{path}" if path else state.BOOT
        wanted[state.HOOK] = orders.to_text()
    cures = {effect.rule.id for effect in decision.applied() if effect.rule.builtin and effect.target.kind != "warning"}
    choices = planner.handed_down()._replace(cures=sorted(cures), quiet=manner.quiet, said=manner.said)
    wanted |= state.record(planner.base, wanted, decision.secrets, choices)

    final, now = changed(planner.base, wanted), planner.environ
    changes = {name: final.get(name) for name in (*final, *now) if final.get(name) != now.get(name)}
    notes = _cannot_take_back({name: changes[name] for name in changes if name not in wanted}, decision, obstacles)
    for name, value in list(changes.items()):
        # The hook learns from an adapter's variable which flags hold, so it must stay as it was read.
        stays_as_read = name in ADAPTER_VARIABLES and name not in wanted and obstacles.against(name, value)
        if stays_as_read or obstacles.cannot_export(name, value):
            del changes[name]
    return changes, notes


def _cannot_take_back(changes: Mapping[str, str | None], decision: Decision, obstacles: Obstacles) -> list[Note]:
    """On what an outer application wrote and this plan does not want, but which cannot be undone."""
    stuck = {name: reason for name, value in changes.items() if (reason := obstacles.against(name, value))}
    if not stuck:
        return []
    from gpupolicy.policy.switches import SWITCHES, written_by_adapters

    # The hook undoes the work of PYTHONPATH and of a variable that only doubles a call, and writes some itself.
    harmless = {"PYTHONPATH", *written_by_adapters(decision.calls)}
    harmless |= {each.name for switch in SWITCHES.values() for each in switch.variables if not each.essential}
    return [
        Note("not_applied", None, f"not applied: taking back {name}, since {reason}")
        for name, reason in stuck.items()
        if name not in harmless or obstacles.cannot_export(name, changes[name])
    ]
