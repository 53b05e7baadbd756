// The draft being edited, with its undo history. The canvas, the checks and the saves follow from it.
import { create } from "zustand";
import { createView, showStep } from "../canvas/view";
import { END, START, outlineOf } from "../document/outline";
import type { Slot } from "../document/outline";
import { withValueAt } from "../json/pointer";
import type { JsonObject, Maybe } from "../json/values";
import { ask } from "./server";

export interface Tool {
  name: string;
  description: string;
  args: JsonObject;
  result: JsonObject;
  readOnly: boolean;
}

export interface SavedWorkflow {
  slug: string;
  title: string;
  version: number;
}

interface Catalog {
  tools: Tool[];
  queues: string[];
  sections: string[];
  workflows: SavedWorkflow[];
}

interface Moment {
  document: JsonObject;
  selected: string[];
}

export interface Toast {
  text: string;
  action?: { label: string; run(): void };
}

interface Editor {
  document: JsonObject;
  past: Moment[];
  future: Moment[];
  sampleInput: Maybe;
  /** Entries of a fixtures file, by step id. */
  pins: ReadonlyMap<string, JsonObject>;
  catalog: Catalog;
  panel?: "problems" | "test";
  dialog?: "publish" | "json" | "find" | "wrap" | "keys";
  palette?: { slot: Slot; anchor: Element | null };
  /** A new object each time that the inspector should take the focus, at a field's pointer. */
  inspect?: { at: string };
  toast?: Toast;
}

const MOST_UNDOS = 200;
const TYPING_PAUSE_MS = 1500;

export const view = createView();
export const useEditor = create<Editor>(() => ({
  document: {},
  past: [],
  future: [],
  sampleInput: undefined,
  pins: new Map(),
  catalog: { tools: [], queues: [], sections: [], workflows: [] },
}));

export const currentDocument = () => useEditor.getState().document;
export const currentOutline = () => outlineOf(currentDocument());
export const select = (id: string, focus = true) => showStep(view, currentOutline(), id, focus);
export const tell = (text: string, action?: Toast["action"]) =>
  useEditor.setState({ toast: { text, action } });
export const closeDialog = () => useEditor.setState({ dialog: undefined, palette: undefined });

let typing = { field: "", at: 0 };
const now = (): Moment => ({ document: currentDocument(), selected: view.getState().selected });

/** Changes that follow each other in the same `field` are undone together. */
export function edit(change: (document: JsonObject) => JsonObject, field = ""): void {
  const { document, past } = useEditor.getState();
  const changed = change(document);
  if (changed === document) return;
  const continues = field && field === typing.field && Date.now() - typing.at < TYPING_PAUSE_MS;
  typing = { field, at: Date.now() };
  useEditor.setState({
    document: changed,
    past: continues ? past : [...past.slice(-MOST_UNDOS), now()],
    future: [],
  });
}

export function editAt(pointer: string, value: Maybe): void {
  const isTyped = document.activeElement?.matches(
    "input:not([type=checkbox]), textarea, [contenteditable], .ed-code",
  );
  edit((document) => withValueAt(document, pointer, value), isTyped ? pointer : "");
}

function travel(from: "past" | "future", to: "past" | "future"): void {
  const state = useEditor.getState();
  const moment = state[from].at(-1);
  if (!moment) return;
  typing.field = "";
  useEditor.setState({
    document: moment.document,
    [from]: state[from].slice(0, -1),
    [to]: [...state[to], now()],
  });
  const selected = moment.selected.filter(
    (id) => id === START || id === END || currentOutline().byId.has(id),
  );
  const focus = !document.activeElement?.closest(".ed-inspector, .ed-toolbar");
  view.setState({ selected, reveal: selected[0] ? { id: selected[0], focus } : undefined });
}

export const undo = () => travel("past", "future");
export const redo = () => travel("future", "past");

export function setPin(id: string, entry: JsonObject | undefined): void {
  const pins = new Map(useEditor.getState().pins);
  if (entry) pins.set(id, entry);
  else pins.delete(id);
  useEditor.setState({ pins });
}

useEditor.subscribe(
  ({ pins }, before) => pins !== before.pins && view.setState({ pinned: new Set(pins.keys()) }),
);

export async function loadCatalog(): Promise<void> {
  // If it fails, the last one stays, and the window's next focus asks again.
  const catalog = await ask<Catalog>("catalog").catch(() => undefined);
  if (catalog) useEditor.setState({ catalog });
}
