// The document as steps in lanes. A chain that is a whole body is not a step: it is that lane.
import { pointerStep, parentOf } from "../json/pointer";
import { asObject, asText, isObject, keysOf, asList } from "../json/values";
import type { JsonObject, Maybe } from "../json/values";
import { valueAt } from "../json/pointer";
import { formOf, titleOf } from "../language/definitions";
import type { Form } from "../language/definitions";

export interface Step {
  id: string;
  pointer: string;
  node: JsonObject;
  form: Form | undefined;
  /** The pointer to the document that it belongs to: "" unless it is in a child workflow. */
  home: string;
  lane: Lane;
  lanes: Lane[];
}

export interface Lane {
  id: string;
  name: string;
  pointer: string;
  owner: Step | undefined;
  steps: Step[];
}

/** A place between two steps. */
export interface Slot {
  lane: Lane;
  index: number;
}

export interface Outline {
  root: Lane;
  /** In reading order. */
  steps: Step[];
  byId: Map<string, Step>;
  byPointer: Map<string, Step>;
  lanes: Map<string, Lane>;
}

export const START = "start";
export const END = "end";

// A symbol is copied with its node by every edit, and is never saved.
const ID = Symbol("id");
type Identified = JsonObject & { [ID]?: string };
let lastId = 0;

export const idOf = (node: Identified) => (node[ID] ??= `step-${++lastId}`);

export const isChain = (node: Maybe): node is JsonObject =>
  isObject(node) && node.node === "chain" && Array.isArray(node.steps);

function bodiesOf(node: JsonObject, form: Form | undefined): [name: string, pointer: string][] {
  switch (form) {
    case "Chain":
      return isChain(node) ? [["", ""]] : [];
    case "If":
      return [
        ["Yes", "/then"],
        ["No", "/else"],
      ];
    case "Try":
      return [
        ["First try", "/body"],
        ["If that fails", "/else"],
      ];
    case "Map":
    case "Loop":
      return [["", "/body"]];
    case "Parallel":
      return asList(node.branches).map((_, index) => [`Branch ${index + 1}`, `/branches/${index}`]);
    case "JudgedRoute":
    case "ValueRoute":
      return keysOf(node.branches).map((name) => [name, `/branches${pointerStep(name)}/body`]);
    case "Workflow":
      return [["", "/workflow/root"]];
    default:
      return [];
  }
}

const outlines = new WeakMap<JsonObject, Outline>();

export function outlineOf(document: JsonObject): Outline {
  const known = outlines.get(document);
  if (known) return known;
  const steps: Step[] = [];
  const lanes = new Map<string, Lane>();

  function addLane(lane: Lane, body: Maybe, home: string): Lane {
    lanes.set(lane.id, lane);
    if (isChain(body)) asList(body.steps).forEach((node, at) => addStep(lane, node, `/steps/${at}`, home));
    else if (body !== undefined) addStep(lane, body, "", home);
    return lane;
  }

  function addStep(lane: Lane, written: Maybe, place: string, home: string) {
    const node = asObject(written);
    const pointer = lane.pointer + place;
    const id = isObject(written) ? idOf(written) : pointer;
    const step: Step = { id, pointer, node, form: formOf(node), home, lane, lanes: [] };
    steps.push(step);
    lane.steps.push(step);
    const innerHome = step.form === "Workflow" ? `${pointer}/workflow` : home;
    step.lanes = bodiesOf(node, step.form).map(([name, body], index) => {
      const inner = { id: `${id}:${index}`, name, pointer: pointer + body, owner: step, steps: [] };
      return addLane(inner, valueAt(node, body), innerHome);
    });
  }

  const root = addLane(
    { id: "root", name: "", pointer: "/root", owner: undefined, steps: [] },
    document.root,
    "",
  );
  const byId = new Map(steps.map((step) => [step.id, step]));
  const byPointer = new Map(steps.map((step) => [step.pointer, step]));
  const outline = { root, steps, byId, byPointer, lanes };
  outlines.set(document, outline);
  return outline;
}

export const labelOf = (step: Step) => asText(step.node.label) || titleOf(step.form);
export const noteOf = (node: JsonObject) => asText(asObject(node.metadata).note);
export const homeOf = (document: JsonObject, home: string) => asObject(valueAt(document, home));

export const slotAfter = (step: Step): Slot => ({
  lane: step.lane,
  index: step.lane.steps.indexOf(step) + 1,
});
export const slotBefore = (step: Step): Slot => ({ lane: step.lane, index: step.lane.steps.indexOf(step) });
export const slotId = (slot: Slot) => `${slot.lane.id}@${slot.index}`;

export function homeOfLane({ owner }: Lane): string {
  return owner?.form === "Workflow" ? `${owner.pointer}/workflow` : (owner?.home ?? "");
}

/** Innermost first. */
export function ownersOf(lane: Lane): Step[] {
  return lane.owner ? [lane.owner, ...ownersOf(lane.owner.lane)] : [];
}

export const stepsInside = (step: Step): Step[] =>
  step.lanes.flatMap((lane) => lane.steps.flatMap((inner) => [inner, ...stepsInside(inner)]));

/** The step at a pointer, or else the nearest one around it. */
export function stepAround(outline: Outline, pointer: string): Step | undefined {
  return outline.byPointer.get(pointer) ?? (pointer ? stepAround(outline, parentOf(pointer)) : undefined);
}

/** Those of the steps that are not inside another of them, in reading order. */
export function outermost(outline: Outline, ids: string[]): Step[] {
  const chosen = new Set(ids);
  return outline.steps.filter(
    (step) => chosen.has(step.id) && !ownersOf(step.lane).some((owner) => chosen.has(owner.id)),
  );
}

/** Lets the steps of a document read from text keep the selection and pins of those they replace. */
export function inheritIds(fresh: JsonObject, former: JsonObject): JsonObject {
  const unclaimed = new Set(outlineOf(former).steps);
  const heirs = new Set(outlineOf(fresh).steps);
  const sameLabel = (one: Step, other: Step) => one.node.label === other.node.label;
  const samePlace = (one: Step, other: Step) => one.pointer === other.pointer;
  for (const alike of [sameLabel, samePlace]) {
    for (const heir of heirs) {
      const match = [...unclaimed].find((step) => step.form && step.form === heir.form && alike(step, heir));
      if (!match) continue;
      (heir.node as Identified)[ID] = match.id;
      unclaimed.delete(match);
      heirs.delete(heir);
    }
  }
  outlines.delete(fresh);
  return fresh;
}
