import { expect, test } from "vitest";
import { copyOf } from "../json/codec";
import { valueAt } from "../json/pointer";
import type { Json, JsonObject } from "../json/values";
import { chainOf, insertSteps, moveSteps, removeSteps } from "./edits";
import { fragmentOf, insertFragment } from "./fragments";
import { inheritIds, outlineOf, slotAfter } from "./outline";
import { withoutOrphans } from "./references";
import { relabelled, withFieldRenamed, withResultRenamed } from "./renaming";

const set = (name: string, value: Json = 1) => ({ node: "set", label: name, value, as: name });
const workflow = (...steps: Json[]): JsonObject => ({
  schemas: { Found: { properties: { ok: { $ref: "#/definitions/Flag" } } }, Flag: {}, Spare: {} },
  output: { path: "found.ok" },
  root: chainOf(steps),
});
const step = (document: JsonObject, label: string) =>
  outlineOf(document).steps.find(({ node }) => node.label === label)!;
const pointers = (document: JsonObject) =>
  Object.fromEntries(outlineOf(document).steps.map(({ node, pointer }) => [node.label, pointer]));
const judge = () => ({
  node: "judge",
  label: "Judge",
  state: { text: "{draft}" },
  out: "Found",
  as: "found",
});

test("steps move into and out of a branch, and an emptied else is left out", () => {
  const before = workflow(set("a"), { node: "if", label: "if", then: set("b") }, set("c"));
  const ids = [step(before, "c").id, step(before, "a").id];
  const inside = moveSteps(before, ids, { lane: step(before, "if").lanes[1]!, index: 0 });
  expect(pointers(inside)).toMatchObject({
    a: "/root/steps/0/else/steps/0",
    c: "/root/steps/0/else/steps/1",
  });
  const outside = moveSteps(inside, ids, slotAfter(step(inside, "if")));
  expect(outside.root).toMatchObject({ steps: [{ then: set("b") }, set("a"), set("c")] });
  expect(step(outside, "if").node).not.toHaveProperty("else");
});

test("a step is not moved into itself, nor to where it is", () => {
  const before = workflow({ node: "loop", label: "loop", body: set("a") });
  const { id } = step(before, "loop");
  expect(moveSteps(before, [id], slotAfter(step(before, "a")))).toBe(before);
  expect(moveSteps(before, [id], slotAfter(step(before, "loop")))).toBe(before);
});

test("a map goes on collecting the same result when its body grows", () => {
  const before = workflow({ node: "map", label: "map", body: set("a") });
  expect(step(insertSteps(before, slotAfter(step(before, "a")), [set("b")]), "map").node.resultPath).toBe(
    "a",
  );
});

test("deleting a step drops the schemas that only it needed", () => {
  const before = workflow(judge());
  expect(withoutOrphans(removeSteps(before, [step(before, "Judge").id]), before).schemas).toEqual({
    Spare: {},
  });
});

test("a copied loop's inner references follow the copies, and its outer ones stay", () => {
  const until = { predicate: "gte", path: "found$answers.confidence.ok", n: 0.8 };
  const before = workflow(set("draft"), {
    node: "loop",
    label: "Loop",
    until,
    body: chainOf([judge(), set("seen", "{found.ok?}")]),
  });
  const loop = step(before, "Loop");
  const { document } = insertFragment(before, slotAfter(loop), fragmentOf(before, [loop]));
  expect(step(document, "Loop").node).toBe(loop.node);
  expect(step(document, "Loop 2").node).toMatchObject({
    until: { path: "found_2$answers.confidence.ok" },
    body: {
      steps: [{ state: { text: "{draft}" }, out: "Found_2", as: "found_2" }, { value: "{found_2.ok?}" }],
    },
  });
  expect(valueAt(document, "/schemas/Found_2/properties/ok/$ref")).toBe("#/definitions/Flag_2");
});

test("a copy of a step that reads its own name still reads the original", () => {
  const before = workflow(set("n", "{n}"));
  const { document } = insertFragment(
    before,
    slotAfter(step(before, "n")),
    fragmentOf(before, [step(before, "n")]),
  );
  expect(step(document, "n 2").node).toMatchObject({ value: "{n}", as: "n_2" });
});

const READERS = [
  set("text", "{found} {founder} {state.found.ok}"),
  {
    node: "compute",
    label: "sum",
    formula: { op: "filter", args: ["{found.ok}"], where: { predicate: "empty", path: "found.ok" } },
  },
  {
    node: "call",
    via: "tool",
    label: "call",
    args: { found: ["{found$answers.confidence.ok}"] },
    poll: { until: { predicate: "field_true", path: "found" } },
  },
  { node: "workflow", label: "child", input: { x: "{found}" }, workflow: { root: set("inner", "{found}") } },
  { node: "agent", label: "agent", instructions: "{found}" },
];

test("renaming a result reaches every reference and nothing else", () => {
  const before = workflow(judge(), ...copyOf(READERS));
  const after = withResultRenamed(before, "", "found", "seen");
  expect(after.output).toEqual({ path: "seen.ok" });
  expect(valueAt(after, "/root/steps")).toMatchObject([
    { as: "seen" },
    { value: "{seen} {founder} {state.seen.ok}" },
    { formula: { args: ["{seen.ok}"], where: { path: "seen.ok" } } },
    { args: { found: ["{seen$answers.confidence.ok}"] }, poll: { until: { path: "found" } } },
    { input: { x: "{seen}" }, workflow: { root: { value: "{found}" } } },
    { instructions: "{found}" },
  ]);
  expect(step(after, "agent").node).toBe(step(before, "agent").node);
});

test("renaming a question reaches its answer and its confidence", () => {
  const after = withFieldRenamed(workflow(judge(), ...copyOf(READERS)), "", "Found", "ok", "fine");
  expect(after.output).toEqual({ path: "found.fine" });
  expect(step(after, "call").node.args).toEqual({ found: ["{found$answers.confidence.fine}"] });
});

test("a step whose label is its result's name keeps that name", () => {
  const before = workflow({ node: "agent", label: "plan" });
  expect(valueAt(relabelled(before, step(before, "plan"), 'The "plan"'), "/root/steps/0")).toMatchObject({
    as: "plan",
  });
});

test("steps read from text are still the same steps", () => {
  const before = workflow(set("a"), set("b"));
  const after = inheritIds(workflow(set("new"), set("a"), set("b")), before);
  expect(step(after, "b").id).toBe(step(before, "b").id);
  expect(outlineOf(after).byId.size).toBe(3);
});
