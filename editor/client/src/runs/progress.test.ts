import { expect, test } from "vitest";
import { outlineOf } from "../document/outline";
import type { JsonObject } from "../json/values";
import { progressAt } from "./progress";

const each = { node: "map", label: "Each", body: { node: "escalate", label: "Ask" } };
const gate = { node: "if", label: "Gate", then: { node: "stop", label: "Stop" } };
const outline = outlineOf({ root: { node: "chain", steps: [each, gate] } });
const [MAP, IF] = ["/root/steps/0", "/root/steps/1"];

function picture(seq: number | null, ...told: [type: string, path: string, detail?: JsonObject][]) {
  const events = told.map(([type, executionPath, detail = {}], index) => ({
    seq: index + 1,
    type,
    label: "",
    executionPath,
    detail,
  }));
  return progressAt(events, seq).picture(outline);
}

test("a node waits until each of its items is decided", () => {
  const at = (seq: number) =>
    picture(
      seq,
      ["map.started", MAP],
      ["review.opened", `${MAP}/items/0/body`],
      ["review.opened", `${MAP}/items/1/body`],
      ["review.decided", `${MAP}/items/0/body`],
      ["review.decided", `${MAP}/items/1/body`],
      ["map.finished", MAP],
    ).statuses;
  expect([1, 4, 5, 6].map((seq) => [at(seq).get(MAP), at(seq).get(`${MAP}/body`)])).toEqual([
    ["running", undefined],
    ["waiting", "waiting"],
    ["running", "ok"],
    ["ok", "ok"],
  ]);
});

test("the branch taken is marked even if it has no steps", () => {
  const { statuses } = picture(null, ["if.evaluated", IF, { taken: "else" }]);
  expect([statuses.has(`${IF}/then`), statuses.has(`${IF}/else`)]).toEqual([false, true]);
});

test("the path ends at a step that finishes the run", () => {
  const { neverLeft } = picture(
    null,
    ["node.start", `${IF}/then`, { kind: "stop" }],
    ["node.end", `${IF}/then`, { status: "ok" }],
  );
  expect(neverLeft).toContain(IF);
});

test("a condition that failed is found by its label, and a cancelled run leaves nothing running", () => {
  const failed = picture(
    null,
    ["map.finished", MAP],
    ["run.finished", "", { status: "failed", error: { label: "Gate" } }],
  );
  expect([failed.statuses.get(MAP), failed.statuses.get(IF)]).toEqual(["ok", "failed"]);
  const cancelled = picture(null, ["map.started", MAP], ["run.finished", "", { status: "cancelled" }]);
  expect(cancelled.statuses.get(MAP)).toBe("stopped");
});
