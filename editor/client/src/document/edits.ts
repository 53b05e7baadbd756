// Changes to the tree. Each returns a new document and leaves the one it was given alone.
import { valueAt, withValueAt } from "../json/pointer";
import { asList, asObject, withField } from "../json/values";
import type { Json, JsonObject } from "../json/values";
import { isChain, outermost, outlineOf, ownersOf, slotAfter, slotBefore } from "./outline";
import type { Lane, Slot, Step } from "./outline";

export const chainOf = (steps: Json[] = []): JsonObject => ({ node: "chain", steps });

function withLane(document: JsonObject, lane: Lane, change: (steps: Json[]) => Json[]): JsonObject {
  const body = valueAt(document, lane.pointer);
  const steps = change(isChain(body) ? asList(body.steps) : body === undefined ? [] : [body]);
  const { owner } = lane;
  if (!steps.length && owner?.form === "If" && lane === owner.lanes[1]) {
    return withValueAt(document, lane.pointer, undefined);
  }
  // A map collects the result of a body that is one step, but everything from a chain.
  const collectsItsBody = owner?.form === "Map" && owner.node.resultPath === undefined;
  if (collectsItsBody && !lane.steps.length && steps.length === 1 && !isChain(steps[0])) {
    return withValueAt(document, lane.pointer, steps[0]);
  }
  const changed = withValueAt(
    document,
    lane.pointer,
    isChain(body) ? withField(body, "steps", steps) : chainOf(steps),
  );
  const collected = collectsItsBody && steps.length ? asObject(body).as : undefined;
  return collected ? withValueAt(changed, `${owner!.pointer}/resultPath`, collected) : changed;
}

export const insertSteps = (document: JsonObject, slot: Slot, nodes: Json[]) =>
  withLane(document, slot.lane, (steps) => steps.toSpliced(slot.index, 0, ...nodes));

export function removeSteps(document: JsonObject, ids: string[]): JsonObject {
  // Last first, so that the pointers of the others stay true.
  return outermost(outlineOf(document), ids).reduceRight((changed, step) => {
    const { lane, index } = slotBefore(step);
    return withLane(changed, lane, (steps) => steps.toSpliced(index, 1));
  }, document);
}

export const liesWithin = (slot: Slot, ids: string[]) =>
  ownersOf(slot.lane).some((owner) => ids.includes(owner.id));

export function moveSteps(document: JsonObject, ids: string[], slot: Slot): JsonObject {
  if (liesWithin(slot, ids)) return document;
  const moved = outermost(outlineOf(document), ids);
  const index = slot.lane.steps.slice(0, slot.index).filter((step) => !moved.includes(step)).length;
  if (moved.every((step, offset) => slot.lane.steps[index + offset] === step)) return document;
  const without = removeSteps(document, ids);
  const lane = outlineOf(without).lanes.get(slot.lane.id)!;
  return insertSteps(
    without,
    { lane, index },
    moved.map((step) => step.node),
  );
}

/** Puts `container` where the first of the steps is, and the steps into its first lane. */
export function wrapSteps(document: JsonObject, ids: string[], containerId: string): JsonObject {
  const lane = outlineOf(document).byId.get(containerId)!.lanes[0]!;
  return moveSteps(document, ids, { lane, index: 0 });
}

/** Every slot in reading order, less those inside `closed` steps. */
export function slotsIn(lane: Lane, closed: (step: Step) => boolean): Slot[] {
  const inside = (step: Step) => (closed(step) ? [] : step.lanes.flatMap((inner) => slotsIn(inner, closed)));
  return [{ lane, index: 0 }, ...lane.steps.flatMap((step) => [...inside(step), slotAfter(step)])];
}
