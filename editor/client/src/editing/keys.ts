import { START } from "../document/outline";
import * as commands from "./commands";
import { save } from "./saving";
import { redo, select, undo, useEditor, view } from "./store";

interface Shortcut {
  keys: string[];
  does: string;
  run?(): unknown;
  /** Works in a text field too. */
  anywhere?: boolean;
}

const open = (dialog: "find" | "wrap" | "keys") => () => useEditor.setState({ dialog });
const add = (side: "before" | "after") => () => commands.openPalette(commands.slotBesideSelection(side));
const current = () => view.getState().selected.at(-1) ?? START;

function addInside(): void {
  const lanes = commands.selectedSteps()[0]?.lanes ?? [];
  const lane = lanes.find((one) => !one.steps.length) ?? lanes[0];
  if (lane) commands.openPalette({ lane, index: 0 });
}

// Those with no `run` belong to the canvas, which has them on read-only pages too.
export const SHORTCUTS: Shortcut[] = [
  { keys: ["Arrows"], does: "Go to another step" },
  { keys: ["Shift+Arrows"], does: "Select several" },
  { keys: ["Space"], does: "Fold or unfold" },
  { keys: ["Enter"], does: "Edit the step", run: () => commands.inspect(current()) },
  { keys: ["Escape"], does: "Back to the canvas", run: () => select(current()), anywhere: true },
  { keys: ["A"], does: "Add a step after", run: add("after") },
  { keys: ["B"], does: "Add a step before", run: add("before") },
  { keys: ["I"], does: "Add a step inside", run: addInside },
  { keys: ["Alt+ArrowUp"], does: "Move up, also into and out of branches", run: () => commands.nudge(-1) },
  { keys: ["Alt+ArrowDown"], does: "Move down", run: () => commands.nudge(1) },
  {
    keys: ["W"],
    does: "Wrap in a loop or condition",
    run: () => commands.selectedSteps().length && open("wrap")(),
  },
  { keys: ["N"], does: "Write a note", run: () => commands.inspect(current(), "/metadata/note") },
  { keys: ["Delete", "Backspace"], does: "Delete", run: commands.remove },
  { keys: ["Ctrl+A"], does: "Select all", run: commands.selectAll },
  { keys: ["Ctrl+C"], does: "Copy", run: commands.copy },
  { keys: ["Ctrl+X"], does: "Cut", run: commands.cut },
  { keys: ["Ctrl+V"], does: "Paste", run: commands.paste },
  { keys: ["Ctrl+D"], does: "Duplicate", run: commands.duplicate },
  { keys: ["Ctrl+Z"], does: "Undo", run: undo, anywhere: true },
  { keys: ["Ctrl+Shift+Z", "Ctrl+Y"], does: "Redo", run: redo, anywhere: true },
  { keys: ["Ctrl+F"], does: "Find a step", run: open("find"), anywhere: true },
  { keys: ["Ctrl+S"], does: "Save now", run: () => save(), anywhere: true },
  { keys: ["?"], does: "Show these keys", run: open("keys") },
];

export function onKeyDown(event: KeyboardEvent): void {
  const target = event.target as HTMLElement;
  if (event.defaultPrevented || event.isComposing || target.closest("dialog")) return;
  const withControl = event.ctrlKey || event.metaKey;
  const key = event.key?.length === 1 ? event.key.toUpperCase() : event.key;
  const name = [withControl && "Ctrl", event.altKey && "Alt", withControl && event.shiftKey && "Shift", key];
  const shortcut = SHORTCUTS.find(({ keys }) => keys.includes(name.filter(Boolean).join("+")));
  if (!shortcut?.run) return;
  const onCanvas = target.matches("body, [data-card]") && !(withControl && getSelection()?.toString());
  const hasOwnUndo = /^[ZY]$/.test(key) && target.matches(".ed-code, [data-uncommitted]");
  if (hasOwnUndo || !(onCanvas || shortcut.anywhere)) return;
  event.preventDefault();
  shortcut.run();
}
