// Renaming without changing what a run does.
import { valueAt, withValueAt } from "../json/pointer";
import { asObject, asText } from "../json/values";
import type { JsonObject } from "../json/values";
import { chainOf } from "./edits";
import { homeOf } from "./outline";
import type { Step } from "./outline";
import { keysWrittenBy, labelIsKey, movingPath, namesIn, rewritten, stepsOf } from "./references";

export function relabelled(document: JsonObject, step: Step, label: string): JsonObject {
  const changed = withValueAt(document, `${step.pointer}/label`, label);
  if (!labelIsKey(step.node) || !step.node.label) return changed;
  const named = withValueAt(changed, `${step.pointer}/as`, step.node.label);
  // As a map's whole body, a step with a result name would change what the map collects.
  const isMapBody = step.lane.owner?.form === "Map" && step.lane.pointer === step.pointer;
  return isMapBody ? withValueAt(named, step.pointer, chainOf([valueAt(named, step.pointer)!])) : named;
}

/** In every step that writes or reads it. */
export function withResultRenamed(document: JsonObject, home: string, from: string, to: string): JsonObject {
  return rewritten(document, home, { path: movingPath(from, to), key: (key) => (key === from ? to : key) });
}

/** Follows a renamed field of a schema, given as a dotted path in it, to the steps that read it. */
export function withFieldRenamed(
  document: JsonObject,
  home: string,
  schemaId: string,
  from: string,
  to: string,
) {
  const steps = stepsOf(document, home);
  const users = steps.filter((step) => step.node.out === schemaId && step.form !== "Sift");
  const keys = users.flatMap((step) => keysWrittenBy(step.node));
  const prefixes = keys.flatMap((key) => [
    `${key}.`,
    `${key}$answers.confidence.`,
    `${key}$answers.answers.`,
  ]);
  if (asObject(homeOf(document, home).input).schemaId === schemaId) prefixes.push("");
  const moves = [...new Set(prefixes)].map((prefix) => movingPath(prefix + from, prefix + to));
  const changed = rewritten(document, home, {
    path: (path) => moves.reduce((moved, move) => move(moved), path),
  });
  return steps
    .filter((step) => step.form === "Sift" && step.node.out === schemaId && step.node.keep)
    .reduce((result, { pointer, node }) => {
      const kept = movingPath(from, to)(asText(asObject(node.keep).path));
      return withValueAt(result, `${pointer}/keep/path`, kept);
    }, changed);
}

/** JavaScript is never rewritten, so its author is told instead. */
export const scriptsMentioning = (document: JsonObject, home: string, name: string) =>
  stepsOf(document, home).filter((step) => step.form === "Code" && asText(step.node.code).includes(name));

export const isRead = (document: JsonObject, home: string, name: string) =>
  stepsOf(document, home).some((step) =>
    namesIn(step.node, "path").some((path) => path.split(/[.$]/)[0] === name),
  );
