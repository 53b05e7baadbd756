// Steps with the schemas they need: what the palette offers and the clipboard holds.
import { copyOf } from "../json/codec";
import { withValueAt } from "../json/pointer";
import { asList, asObject, asText, entriesOf, freeName, keysOf } from "../json/values";
import type { Json, JsonObject } from "../json/values";
import { chainOf, insertSteps } from "./edits";
import { homeOf, homeOfLane, idOf, outlineOf, stepsInside } from "./outline";
import type { Slot, Step } from "./outline";
import { keysInUse, keysWrittenBy, labelIsKey, movingPath, namesIn, rewrittenAt } from "./references";
import { schemaPointer, schemasNeeded, stepsOf, withSchemaReferences } from "./references";

export interface Fragment extends JsonObject {
  steps: Json[];
  schemas: JsonObject;
}

export function fragmentOf(document: JsonObject, steps: Step[]): Fragment {
  const home = steps[0]?.home ?? "";
  const own = steps.flatMap((step) => [step, ...stepsInside(step)]).filter((step) => step.home === home);
  const ids = own.flatMap((step) => namesIn(step.node, "schema"));
  return {
    steps: steps.map((step) => step.node),
    schemas: schemasNeeded(asObject(homeOf(document, home).schemas), ids),
  };
}

/** New names for those that are taken. */
function renamer(names: string[], taken: string[], joint?: string): (name: string) => string {
  const renamed = new Map<string, string>();
  for (const name of new Set(names)) {
    if (taken.includes(name))
      renamed.set(name, freeName(name, [...taken, ...names, ...renamed.values()], joint));
  }
  return (name) => renamed.get(name) ?? name;
}

/**
 * Inserts a copy whose results, schemas and labels clash with nothing. Its steps go on referring to
 * each other, and a step that reads a name before the copy writes it still reads the original.
 */
export function insertFragment(
  document: JsonObject,
  slot: Slot,
  fragment: Fragment,
  sharedKeys: string[] = [],
) {
  const home = homeOfLane(slot.lane);
  let copy: JsonObject = { root: chainOf(copyOf(fragment.steps)) };
  const steps = stepsOf(copy, "");
  const taken = keysInUse(document, home).filter((key) => !sharedKeys.includes(key));
  const key = renamer(
    steps.flatMap((step) => keysWrittenBy(step.node)),
    taken,
  );
  const schema = renamer(keysOf(fragment.schemas), keysOf(homeOf(document, home).schemas));
  const labels = outlineOf(document).steps.map((step) => asText(step.node.label));
  const label = renamer(steps.map((step) => asText(step.node.label)).filter(Boolean), labels, " ");

  const written = new Set<string>();
  const path = (name: string) => {
    const first = name.split(/[.$]/)[0]!;
    return written.has(first) ? movingPath(first, key(first))(name) : name;
  };
  for (const step of steps) {
    const { node, pointer } = step;
    // These read what their own steps write.
    const readsAfterwards = step.form === "Loop" || step.form === "Map" ? stepsInside(step) : [];
    for (const inner of readsAfterwards) keysWrittenBy(inner.node).forEach((name) => written.add(name));
    if (labelIsKey(node)) copy = withValueAt(copy, `${pointer}/as`, node.label);
    if (node.label) copy = withValueAt(copy, `${pointer}/label`, label(asText(node.label)));
    copy = rewrittenAt(copy, pointer, step.form, { path, key, schema });
    keysWrittenBy(node).forEach((name) => written.add(name));
  }

  const nodes = asList(asObject(copy.root).steps);
  const changed = entriesOf(fragment.schemas).reduce(
    (grown, [id, one]) =>
      withValueAt(grown, schemaPointer(home, schema(id)), withSchemaReferences(one, schema)),
    insertSteps(document, slot, nodes),
  );
  return { document: changed, ids: nodes.map((node) => idOf(asObject(node))) };
}
