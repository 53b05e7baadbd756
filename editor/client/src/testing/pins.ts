// A pin is an entry of a fixtures file, held for one step.
import { outlineOf, ownersOf } from "../document/outline";
import type { Step } from "../document/outline";
import { relabelled } from "../document/renaming";
import { withValueAt } from "../json/pointer";
import { asObject, asText, entriesOf, freeName, withField } from "../json/values";
import type { Json, JsonObject } from "../json/values";
import type { Form } from "../language/definitions";
import type { RunEvent } from "../runs/progress";

const TABLES: Record<string, Form[]> = {
  effect: ["ToolCall", "ExecutorCall"],
  gen: ["Agent", "Decide", "Extract", "Report", "ProseArtifact"],
  judge: ["Judge", "Pick", "Sift", "JudgedRoute"],
  review: ["Escalate"],
  signal: ["Wait"],
};

export const tableOf = (step: Step) =>
  Object.keys(TABLES).find((table) => TABLES[table]!.includes(step.form!));

/** The pin that repeats what this event records, if it records an answer. */
export function pinFrom(step: Step, { type, detail }: RunEvent): JsonObject | undefined {
  if (type === "effect.answered" && tableOf(step) === "effect") return { result: detail.result };
  if (type === "agent.answered" && tableOf(step) === "gen") return { submission: detail.result };
  if (type !== "judge.answered" || tableOf(step) !== "judge") return undefined;
  if (step.form !== "Sift") return { answers: detail.answers };
  const items: Json[] = [];
  for (const [key, answer] of entriesOf(detail.answers)) {
    const [, index, id] = /^(\d+)\.(.*)$/s.exec(key) ?? [];
    if (id)
      items[Number(index)] = {
        answers: withField(asObject(asObject(items[Number(index)]).answers), id, answer),
      };
  }
  return { items };
}

/** The document to test, and the pins as the server's tables. */
export function withPins(document: JsonObject, pins: ReadonlyMap<string, JsonObject>) {
  let tables: JsonObject = {};
  for (const [id, entry] of pins) {
    const { byId, steps } = outlineOf(document);
    const step = byId.get(id);
    const table = step && tableOf(step);
    if (!table) continue;
    let key = step.pointer;
    // In a loop it has many execution paths, so its label is the key, and must be its alone.
    if (ownersOf(step.lane).some(({ form }) => form === "Map" || form === "Loop")) {
      const others = steps.filter((other) => other !== step).map((other) => asText(other.node.label));
      key = freeName(asText(step.node.label).replaceAll("/", " "), others, " ");
      if (key !== step.node.label) document = relabelled(document, step, key);
    }
    tables = withValueAt(tables, `/${table}`, withField(asObject(tables[table]), key, entry));
  }
  return { document, pins: tables };
}
