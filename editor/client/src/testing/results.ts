// The sample values that the inspector shows: from pins, from the latest test, or else made up.
import { ownersOf } from "../document/outline";
import type { Outline, Step } from "../document/outline";
import { keysWrittenBy, namesIn } from "../document/references";
import { valueAtPath } from "../json/pointer";
import { asList, asObject, asText, keysOf } from "../json/values";
import type { JsonObject, Maybe } from "../json/values";
import type { RunEvent } from "../runs/progress";
import { decoded } from "./answers";
import { pinFrom } from "./pins";

type Seen = Record<string, RunEvent>;

export const pinOfLatest = (step: Step, seen: Seen = {}) =>
  Object.values(seen)
    .map((event) => pinFrom(step, event))
    .findLast(Boolean);

/** What a step wrote, as far as its pin or its events say. */
export function writesOf(step: Step, pin: JsonObject | undefined, seen: Seen = {}): JsonObject {
  const key = keysWrittenBy(step.node)[0];
  const entry = pin ?? pinOfLatest(step, seen) ?? {};
  if (!key) return {};
  if (step.form === "Judge" && entry.answers) {
    const [values, sidecar] = decoded(entry.answers);
    return { [key]: values, [`${key}$answers`]: sidecar };
  }
  const constant = step.form === "Set" && !namesIn(step.node, "path").length ? step.node.value : undefined;
  const submission = asObject(entry.submission).report_markdown ?? entry.submission;
  const value =
    constant ??
    entry.result ??
    submission ??
    seen["node.end"]?.detail.output ??
    seen["code.patch"]?.detail.result;
  return value === undefined ? {} : { [key]: value };
}

/** `examples`, with real values in place of those that are known before `step`, or at the end. */
export function stateAt(
  outline: Outline,
  step: Step | undefined,
  examples: JsonObject,
  input: Maybe,
  writes: (step: Step) => JsonObject,
): { state: JsonObject; real: Set<string> } {
  const home = step?.home ?? "";
  const earlier = outline.steps
    .slice(0, step && outline.steps.indexOf(step))
    .filter((one) => one.home === home);
  const known: JsonObject = Object.assign({}, home ? {} : asObject(input), ...earlier.map(writes));
  for (const { node } of step ? [step, ...ownersOf(step.lane)].reverse() : []) {
    const item = asList(valueAtPath(known, asText(node.itemsPath)))[0];
    if (item !== undefined) known.item = item;
  }
  const real = new Set(keysOf(examples).filter((key) => known[key] !== undefined));
  return { state: { ...examples, ...Object.fromEntries([...real].map((key) => [key, known[key]])) }, real };
}
