"""A valid document, with its schemas, questions and formulas compiled on first use."""

from dataclasses import dataclass
from functools import cached_property

from agentrun_web.language import nodes as n
from agentrun_web.language.checker import Types
from agentrun_web.language.checker.catalog import Catalog
from agentrun_web.language.codec import Json
from agentrun_web.language.document import Document, walk_nodes
from agentrun_web.language.formulas import (
    Calculation,
    compile_condition,
    compile_formula,
    reads_clock,
)
from agentrun_web.language.issues import Findings, Issue
from agentrun_web.language.model_steps import Prompted
from agentrun_web.language.outline import sections_named_by
from agentrun_web.language.predicates import Predicate
from agentrun_web.language.questions import Questions, questions_of
from agentrun_web.language.schemas import Misfit, Validator, bundle
from agentrun_web.language.validation import input_misfits, input_validator
from agentrun_web.language.validation.reachability import check_reachability


@dataclass(frozen=True, slots=True)
class Compiled:
    calculate: Calculation
    reads_clock: bool


class Program:
    """Runs share it. Its caches go by the identity of parts that the document keeps alive."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self._validators: dict[str, Validator] = {}
        self._questions: dict[str, Questions] = {}
        self._compiled: dict[int, Compiled] = {}
        self._children: dict[int, Program] = {}
        self._reachable_with: frozenset[str] | None = None

    @cached_property
    def sop_sections(self) -> list[str]:
        steps = (node for _, node in walk_nodes(self.document) if isinstance(node, Prompted))
        return [name for step in steps for name in sections_named_by(step)]

    @cached_property
    def reads_sop(self) -> bool:
        code = (node.code for _, node in walk_nodes(self.document) if isinstance(node, n.Code))
        return bool(self.sop_sections) or any("sop" in source for source in code)

    @cached_property
    def types(self) -> Types:
        return Types(self.document)

    @cached_property
    def _input(self) -> Validator:
        return input_validator(self.document)

    def input_misfits(self, run_input: Json) -> list[Misfit]:
        return input_misfits(self._input, run_input)

    def unreachable_reads(self, input_keys: frozenset[str]) -> list[Issue]:
        """What validation adds once it knows which fields an input has."""
        if input_keys != self._reachable_with:
            findings = Findings()
            check_reachability(self.document, "", Catalog(self.document), findings, input_keys)
            if findings.report.issues:
                return findings.report.issues
            self._reachable_with = input_keys
        return []

    def validator(self, schema_id: str) -> Validator:
        if schema_id not in self._validators:
            self._validators[schema_id] = Validator(bundle(self.document.schemas, schema_id))
        return self._validators[schema_id]

    def questions(self, schema_id: str) -> Questions:
        if schema_id not in self._questions:
            self._questions[schema_id] = questions_of(self.validator(schema_id).schema)
        return self._questions[schema_id]

    def compiled(self, source: Predicate | n.Compute) -> Compiled:
        if id(source) not in self._compiled:
            calculate = (
                compile_formula(source.formula)
                if isinstance(source, n.Compute)
                else compile_condition(source)
            )
            self._compiled[id(source)] = Compiled(calculate, reads_clock(source.model_dump()))
        return self._compiled[id(source)]

    def child(self, node: n.Workflow) -> "Program":
        if id(node) not in self._children:
            self._children[id(node)] = Program(node.workflow)
        return self._children[id(node)]
