"""Format 2's own checks of what a step reads, which are errors. The checker's go further."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

from agentrun_web.language import nodes as n
from agentrun_web.language import predicates as p
from agentrun_web.language.checker import results
from agentrun_web.language.checker.catalog import Catalog
from agentrun_web.language.checker.lookup import lookup
from agentrun_web.language.checker.reading import why_not
from agentrun_web.language.checker.shapes import ANY, Shape, record
from agentrun_web.language.codec import pointer_step
from agentrun_web.language.document import children_of, own_nodes, written_keys
from agentrun_web.language.formulas import tested_path
from agentrun_web.language.issues import Findings, did_you_mean
from agentrun_web.language.placeholders import RUN_ID, needed_paths

Known: TypeAlias = dict[str, n.Node | None]
"""The keys that exist, each with the one step that has written it, if that is sure."""

_UNPRODUCED = "STATE_PATH_UNPRODUCED"


def check_reachability(
    document: n.Document,
    pointer: str,
    catalog: Catalog,
    findings: Findings,
    keys: Iterable[str] | None,
) -> None:
    """Without the input's `keys`, any name that no step writes may be one of them."""
    walk = _Walk(catalog, findings, is_closed=keys is not None)
    known: Known = dict.fromkeys(keys or ())
    walk.visit(f"{pointer}/root", document.root, known)
    may_end_early = any(
        isinstance(one, n.Escalate | n.Stop) for _, one in own_nodes(document.root, "")
    )
    if document.output.path and not may_end_early:
        walk.read(pointer, "output/path", document.output.path, known)


@dataclass
class _Walk:
    catalog: Catalog
    findings: Findings
    is_closed: bool
    files: set[str] = field(default_factory=set)

    def visit(self, pointer: str, node: n.Node, known: Known) -> None:
        """Adds what the node writes to `known`."""
        for place, path in _reads(node, known):
            self.read(pointer, place, path, known, strictly=isinstance(node, n.Escalate))
        self._check_leaf(pointer, node)
        inner = [(pointer + step, child) for step, child in children_of(node)]
        writes: Known = dict.fromkeys(written_keys(node), node)
        match node:
            case n.Chain():
                for at, step in inner:
                    self.visit(at, step, known)
            case n.Workflow():
                catalog = self.catalog.of_child(node.workflow)
                check_reachability(
                    node.workflow, f"{pointer}/workflow", catalog, self.findings, node.input
                )
            case n.Code():
                self.is_closed = False
                known.update({} if node.as_ else dict.fromkeys(known))
            case n.Map():
                self.is_closed = False
                self.visit(*inner[0], known | {"item": None, "item_index": None})
            case n.Loop():
                self._loop(pointer, node, known)
            case _ if inner:
                self._branches(node, inner, known | writes, known)
                return
        known.update(writes)

    def _branches(
        self, node: n.Node, inner: list[tuple[str, n.Node]], start: Known, known: Known
    ) -> None:
        ends = [dict(start) for _ in inner]
        for (at, body), end in zip(inner, ends, strict=True):
            self.visit(at, body, end)
        if isinstance(node, n.If) and not node.else_:
            ends.append(start)
        # Format 2 knows neither `if`, `try` nor `stop`, so after those the checker only warns.
        is_route = isinstance(node, n.JudgedRoute | n.ValueRoute)
        takes_common = is_route and not any(
            isinstance(one, n.Stop) for _, one in own_nodes(node, "")
        )
        known.update(start)
        for key in {key for end in ends for key in end if end[key] is not start.get(key, node)}:
            if key in start or not takes_common or all(key in end for end in ends):
                writers = [end[key] for end in ends if end.get(key) is not start.get(key)]
                known[key] = writers[0] if isinstance(node, n.Parallel) and writers else None

    def _loop(self, pointer: str, node: n.Loop, known: Known) -> None:
        body = [one for _, one in own_nodes(node.body, "")]
        known.update(dict.fromkeys(key for one in body for key in written_keys(one)))
        if not any(isinstance(one, n.Code) and not one.as_ for one in body):
            for place, path in _tested("until", node.until, known):
                self.read(pointer, place, path, known)
        self.is_closed = False
        self.visit(f"{pointer}/body", node.body, known)

    def _check_leaf(self, pointer: str, node: n.Node) -> None:
        if isinstance(node, n.ShellCall):
            self.files.update(node.produces or ())
        elif isinstance(node, n.ToolCall | n.ExecutorCall) and node.poll:
            for name, test in (("until", node.poll.until), ("fail_when", node.poll.fail_when)):
                for place, path in _tested(f"poll/{name}", test, {}):
                    self.read(pointer, place, f"{node.as_}.{path}", {node.as_: node}, strictly=True)
        elif isinstance(node, n.FileArtifact) and node.path not in self.files:
            message = f'No earlier command lists "{node.path}" among the files that it makes.'
            self.findings.refuse(pointer, "path", _UNPRODUCED, message)

    def read(
        self, pointer: str, place: str, path: str, known: Known, strictly: bool = False
    ) -> None:
        key, _, rest = path.partition(".")
        if key not in known:
            if self.is_closed and path:
                message = (
                    f'There is no value called "{key}" at this step.{did_you_mean(key, known)}'
                )
                self.findings.refuse(pointer, place, _UNPRODUCED, message)
        elif rest and "$" not in key and (writer := known[key]):
            found = lookup(record({key: self._shape(writer)}), path)
            is_ruled_out = found.presence == "never" and found.parent.closed
            is_undeclared = found.presence in ("never", "undeclared") and found.depth == 1
            is_described = bool(found.parent.fields) and isinstance(writer, _DESCRIBED)
            if is_ruled_out or (strictly and is_undeclared and is_described):
                self.findings.refuse(pointer, place, "STATE_PATH_EXCLUDED", why_not(path, found))

    def _shape(self, writer: n.Node) -> Shape:
        match writer:
            case n.Pick() | n.Sift():
                own = (
                    results.picked(ANY, True)
                    if isinstance(writer, n.Pick)
                    else results.sifted(ANY, ANY)
                )
                return Shape(own.kinds, own.fields)
            case n.Wait():
                return ANY
        return self.catalog.shape(getattr(writer, "out", ""))


_DESCRIBED = (n.Judge, n.Pick, n.Sift, n.ToolCall, n.ExecutorCall)


def _reads(node: n.Node, known: Known) -> Iterator[tuple[str, str]]:
    """Each path that must be there, with the field that names it."""
    fields = node.__dict__
    for index, path in enumerate(fields.get("requires") or ()):
        yield f"requires/{index}", path
    for name, place in (("items_path", "itemsPath"), ("value_path", "valuePath")):
        if name in fields:
            yield place, fields[name]
    for name in ("state", "args", "input", "env"):
        if fields.get(name):
            yield from _placeholders(name, fields[name], known)
    if "when" in fields:
        yield from _tested("when", fields["when"], known)


def _placeholders(
    place: str, templates: dict[str, object], known: Known
) -> Iterator[tuple[str, str]]:
    for name, template in templates.items():
        for path in needed_paths(template):
            if path != RUN_ID:
                at = place + pointer_step(name)
                yield at, path if "state" in known else path.removeprefix("state.")


def _tested(place: str, predicate: p.Predicate | None, known: Known) -> Iterator[tuple[str, str]]:
    match predicate:
        case None | p.Compare() | p.All() | p.Any():
            pass
        case p.Not():
            yield from _tested(f"{place}/of", predicate.of, known)
        case p.Ask():
            yield from _placeholders(f"{place}/state", predicate.state or {}, known)
        case p.QuoteMissing():
            yield f"{place}/path", predicate.path
            yield from ((f"{place}/pages/{at}", page) for at, page in enumerate(predicate.pages))
        case _:
            name = "key" if isinstance(predicate, p.NoNewItems) else "path"
            yield f"{place}/{name}", tested_path(predicate)
