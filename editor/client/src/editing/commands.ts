// What can be done to the selected steps, whether by button or by key.
import { isFolded } from "../canvas/view";
import { moveSteps, removeSteps, slotsIn, wrapSteps } from "../document/edits";
import { fragmentOf, insertFragment } from "../document/fragments";
import type { Fragment } from "../document/fragments";
import { END, START, homeOfLane, outermost, slotAfter, slotBefore, slotId } from "../document/outline";
import type { Slot } from "../document/outline";
import { withoutOrphans } from "../document/references";
import { parse, stringify } from "../json/codec";
import { counted } from "../language/wording";
import { page } from "./server";
import { currentDocument, currentOutline, edit, select, tell, undo, useEditor, view } from "./store";

// In the browser's storage, so that another workflow's tab can paste it without asking for permission.
const CLIPBOARD = `agentrun-clipboard:${page.user}`;

export const selectedSteps = () => outermost(currentOutline(), view.getState().selected);

export function slotBesideSelection(side: "before" | "after"): Slot {
  const steps = selectedSteps();
  if (steps.length) return side === "after" ? slotAfter(steps.at(-1)!) : slotBefore(steps[0]!);
  const { root } = currentOutline();
  return { lane: root, index: view.getState().selected.includes(START) ? 0 : root.steps.length };
}

export function openPalette(slot: Slot, anchor = document.activeElement): void {
  useEditor.setState({ palette: { slot, anchor } });
}

export function insert(slot: Slot, fragment: Fragment, sharedKeys?: string[]): string[] {
  // The draft may have changed while a child workflow was being fetched.
  const lane = currentOutline().lanes.get(slot.lane.id) ?? currentOutline().root;
  const { document, ids } = insertFragment(currentDocument(), { ...slot, lane }, fragment, sharedKeys);
  edit(() => document);
  select(ids[0]!);
  view.setState({ selected: ids });
  return ids;
}

export function remove(): void {
  const steps = selectedSteps();
  if (!steps.length) return;
  const { lane, index } = slotBefore(steps[0]!);
  edit((document) => withoutOrphans(removeSteps(document, view.getState().selected), document));
  const left = currentOutline().lanes.get(lane.id)!.steps;
  select((left[index] ?? left.at(-1) ?? lane.owner)?.id ?? START);
  tell(`Deleted ${counted(steps.length, "step")}.`, { label: "Undo", run: undo });
}

export function copy(): boolean {
  const steps = selectedSteps();
  if (!steps.length) return false;
  try {
    localStorage.setItem(CLIPBOARD, stringify(fragmentOf(currentDocument(), steps)));
  } catch {
    tell("This browser has no room to hold the copy.");
    return false;
  }
  tell(`Copied ${counted(steps.length, "step")}. Paste here or in another workflow.`);
  return true;
}

export const cut = () => copy() && remove();

export function copied(): Fragment | undefined {
  const text = localStorage.getItem(CLIPBOARD);
  return text ? (parse(text) as Fragment) : undefined;
}

export function paste(): void {
  const fragment = copied();
  if (fragment) insert(slotBesideSelection("after"), fragment);
}

export function duplicate(): void {
  const steps = selectedSteps();
  if (steps.length) insert(slotAfter(steps.at(-1)!), fragmentOf(currentDocument(), steps));
}

export function moveTo(slot: Slot): void {
  const steps = selectedSteps();
  if (steps.some((step) => step.home !== homeOfLane(slot.lane))) {
    return tell("A child workflow has values and fields of its own. Cut and paste the step instead.");
  }
  const { selected } = view.getState();
  edit((document) => moveSteps(document, selected, slot));
  if (steps[0]) view.setState({ reveal: { id: steps[0].id, focus: true } });
}

/** To the next + in reading order, which leads into and out of branches and loops. */
export function nudge(direction: 1 | -1): void {
  const steps = selectedSteps();
  if (!steps.length) return;
  const { toggled } = view.getState();
  const slots = slotsIn(currentOutline().root, (step) => steps.includes(step) || isFolded(step, toggled));
  const from = slotId(slotBesideSelection(direction > 0 ? "after" : "before"));
  const next = slots[slots.findIndex((slot) => slotId(slot) === from) + direction];
  if (next) moveTo(next);
}

export function wrapIn(container: Fragment): void {
  const ids = selectedSteps().map((step) => step.id);
  if (!ids.length) return;
  const added = insertFragment(currentDocument(), slotBesideSelection("before"), container);
  edit(() => wrapSteps(added.document, ids, added.ids[0]!));
  select(added.ids[0]!);
}

export function selectAll(): void {
  view.setState({ selected: currentOutline().root.steps.map((step) => step.id) });
}

export function inspect(id: string, field = ""): void {
  const base = id === START || id === END ? "" : currentOutline().byId.get(id)?.pointer;
  if (base === undefined) return;
  select(id, false);
  useEditor.setState({ inspect: { at: base + field } });
}
