"""A run's reference, such as supplier and invoice number, made from its input by a pattern.

The first real run with a reference holds it, as a keyed digest that outlives an erasure.
"""

import re
import unicodedata
from collections.abc import Sequence

from agentrun_web.language.codec import Json, pointer_step
from agentrun_web.language.files import is_file
from agentrun_web.language.paths import ABSENT, resolve
from agentrun_web.language.values import as_text, is_concrete
from agentrun_web.refusals import Conflict, invalid
from agentrun_web.runs.models import LONGEST_REFERENCE, HeldReference, Run
from agentrun_web.storage.digests import digest_of

FIELD = re.compile(r"\{([^{}]+)\}")
_KEYS_PER_QUERY = 900
_AS_TYPED = str.maketrans("‘’“”‐–—−", "''\"\"----")


class Duplicate(Conflict):
    title = "This has run before"

    def __init__(self, run: Run, holder_id: str) -> None:
        message = f'"{run.reference}" has run before, and this workflow takes each reference once.'
        super().__init__(message, code="DUPLICATE_REFERENCE", run=holder_id)
        self.refused = run
        self.holder_id = holder_id


def give_reference(run: Run, run_input: Json) -> None:
    """Where references are unique, a real run must have every part of one."""
    if not (pattern := run.workflow.reference_pattern):
        return
    values = {path: resolve(run_input, path) for path in FIELD.findall(pattern)}
    if missing := [path for path, value in values.items() if not is_concrete(value)]:
        if run.workflow.reference_is_unique and not run.is_test:
            message = "This is needed for the run's reference, but empty."
            raise invalid("/input" + pointer_of(missing[0]), message, "REFERENCE_MISSING")
        if len(missing) == len(values):
            return
    text = _tidied(FIELD.sub(lambda found: _shown(values[found[1]]), pattern))
    run.reference = text if len(text) <= LONGEST_REFERENCE else text[: LONGEST_REFERENCE - 1] + "…"
    if not missing and not run.is_test:
        # By the values alone, so that rewording the pattern lets no invoice in a second time.
        parts = sorted((path, _compared(value)) for path, value in values.items())
        run.reference_key = digest_of([run.workflow_id, parts])


def pointer_of(path: str) -> str:
    return "".join(map(pointer_step, path.split(".")))


def _shown(value: Json) -> str:
    return "" if value in (None, ABSENT) else as_text(value["name"] if is_file(value) else value)


def _compared(value: Json) -> str:
    text = as_text(value["file"] if is_file(value) else value)
    return _tidied(unicodedata.normalize("NFKC", text)).casefold().translate(_AS_TYPED)


def _tidied(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))


def holders_of(runs: Sequence[Run]) -> dict[str, str]:
    """The ids of the runs that hold these runs' references, by `reference_key`."""
    keys = [run.reference_key for run in runs if run.reference_key]
    holders: dict[str, str] = {}
    for start in range(0, len(keys), _KEYS_PER_QUERY):
        held = HeldReference.objects.filter(pk__in=keys[start : start + _KEYS_PER_QUERY])
        holders.update(held.values_list("pk", "run_id"))
    return holders


def take_free_references(runs: Sequence[Run]) -> None:
    """Call it inside a write."""
    held = [HeldReference(pk=run.reference_key, run_id=run.pk) for run in runs if run.reference_key]
    HeldReference.objects.bulk_create(held, ignore_conflicts=True)


def hold_references(runs: Sequence[Run]) -> None:
    """Call it inside the write that stores the runs. The primary key settles a race."""
    take_free_references(runs)
    unique = [run for run in runs if run.reference_key and run.workflow.reference_is_unique]
    holders = holders_of(unique)
    for run in unique:
        if holders[run.reference_key] != run.pk:
            raise Duplicate(run, holders[run.reference_key])


def pass_on(source: Run, retry: Run) -> None:
    """Call it inside a write. A retry is refused if another run has taken the reference since."""
    if source.reference_key:
        HeldReference.objects.filter(run_id=source.pk).update(run_id=retry.pk)
        retry.reference_key = source.reference_key
        Run.objects.filter(pk=retry.pk).update(reference_key=retry.reference_key)
        hold_references([retry])
