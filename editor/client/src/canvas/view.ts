// All that a canvas shows beside the document. Each card subscribes to its own part.
import { createContext, useContext } from "react";
import { createStore, useStore } from "zustand";
import { ownersOf } from "../document/outline";
import type { Outline, Step } from "../document/outline";

export interface Problem {
  severity: "error" | "warning";
  message: string;
}

export interface View {
  selected: string[];
  /** Steps folded or unfolded by hand. */
  toggled: ReadonlySet<string>;
  /** By pointer: a run's statuses, or a comparison's marks. */
  statuses: ReadonlyMap<string, string>;
  /** Whether the statuses are a run's, so that what it has not reached can fade. */
  showsRun: boolean;
  ending: string;
  /** The step that finished the run early, and those around it. */
  neverLeft: ReadonlySet<string>;
  counts?: Record<string, number>;
  problems: ReadonlyMap<string, Problem[]>;
  pinned: ReadonlySet<string>;
  /** A new object each time that a card should come into view. */
  reveal?: { id: string; focus: boolean };
  movedByHand?: boolean;
  drag?: { x: number; y: number; slot?: string };
}

export function createView(initial: Partial<View> = {}) {
  return createStore<View>(() => ({
    selected: [],
    toggled: new Set(),
    statuses: new Map(),
    showsRun: false,
    ending: "",
    neverLeft: new Set(),
    problems: new Map(),
    pinned: new Set(),
    ...initial,
  }));
}

export type ViewStore = ReturnType<typeof createView>;
export const ViewContext = createContext<ViewStore>(createView());

export const useView = <T>(select: (view: View) => T) => useStore(useContext(ViewContext), select);

/** A child workflow starts folded, and everything else open. */
export const isFolded = (step: Step, toggled: ReadonlySet<string>) =>
  step.lanes.length > 0 && toggled.has(step.id) !== (step.form === "Workflow");

export function toggleFold(store: ViewStore, id: string): void {
  const toggled = new Set(store.getState().toggled);
  if (!toggled.delete(id)) toggled.add(id);
  store.setState({ toggled });
}

/** Selects a card, unfolds what hides it and brings it into view. */
export function showStep(store: ViewStore, outline: Outline, id: string, focus = true): void {
  const step = outline.byId.get(id);
  for (const owner of step ? ownersOf(step.lane) : []) {
    if (isFolded(owner, store.getState().toggled)) toggleFold(store, owner.id);
  }
  store.setState({ selected: [id], reveal: { id, focus } });
}
