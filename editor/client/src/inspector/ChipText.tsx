// Text in which each placeholder is a chip. The browser does the editing; this reads the result back.
import { CirclePlus } from "lucide-react";
import { useLayoutEffect, useRef, useState } from "react";
import type { ClipboardEvent, KeyboardEvent, ReactNode } from "react";
import { flushSync } from "react-dom";
import { PLACEHOLDER, pathInWords } from "../language/paths";
import { IconButton } from "../ui/controls";
import { ValuePicker } from "./pickers";

interface Props {
  label: string;
  text: string;
  placeholder?: string;
  formula?: boolean;
  /** More buttons, which can insert text at the caret. */
  tools?(insert: (text: string, back?: number) => void): ReactNode;
  onChange(text: string): void;
}

function read(node: Node): string {
  if (node instanceof Text) return node.data;
  if (node instanceof HTMLBRElement) return node.nextSibling ? "\n" : "";
  return (node as HTMLElement).dataset?.placeholder ?? [...node.childNodes].map(read).join("");
}

function write(field: HTMLElement, text: string): void {
  const parts: (Node | string)[] = [];
  let end = 0;
  for (const { 0: placeholder, 1: path, 2: optional, index } of text.matchAll(PLACEHOLDER)) {
    const chip = Object.assign(document.createElement("span"), {
      className: "ed-chip",
      contentEditable: "false",
      title: path,
    });
    chip.textContent = pathInWords(path!) + (optional && " (if any)");
    chip.dataset.placeholder = placeholder;
    parts.push(text.slice(end, index), chip);
    end = index + placeholder.length;
  }
  // Without the last <br>, a new line at the end would have no height.
  field.replaceChildren(...parts, text.slice(end), document.createElement("br"));
}

/** As offsets in the text. */
function selectionIn(field: HTMLElement): [number, number] | undefined {
  const range = getSelection()?.rangeCount ? getSelection()!.getRangeAt(0) : undefined;
  if (!range || !field.contains(range.commonAncestorContainer)) return undefined;
  const before = new Range();
  before.setStart(field, 0);
  before.setEnd(range.startContainer, range.startOffset);
  const start = read(before.cloneContents()).length;
  return [start, start + read(range.cloneContents()).length];
}

function placeCaret(field: HTMLElement, offset: number): void {
  for (const node of field.childNodes) {
    const { length } = read(node);
    if (node instanceof Text && offset <= length) return getSelection()!.collapse(node, Math.max(offset, 0));
    offset -= length;
  }
}

export function ChipText({ label, text, placeholder, formula, tools, onChange }: Props) {
  const ref = useRef<HTMLDivElement>(null);
  const caret = useRef<[number, number]>(undefined);
  const [picking, setPicking] = useState<"typed" | "clicked">();

  useLayoutEffect(() => {
    const field = ref.current!;
    if (field.firstChild && read(field) === text) return;
    write(field, text);
    if (document.activeElement === field) placeCaret(field, text.length);
  }, [text]);

  function insert(piece: string, back = 0) {
    // The page is inert until the picker has closed.
    flushSync(() => setPicking(undefined));
    const field = ref.current!;
    const [start, end] = caret.current ?? [text.length, text.length];
    const changed = text.slice(0, start) + piece + text.slice(end);
    write(field, changed);
    field.focus();
    placeCaret(field, start + piece.length - back);
    onChange(changed);
  }

  function onKeyDown(event: KeyboardEvent) {
    caret.current = selectionIn(ref.current!);
    if (event.key === "{") setPicking("typed");
    else if (event.key !== "Enter" || event.nativeEvent.isComposing) return;
    else if (!formula) insert("\n");
    event.preventDefault();
  }

  function onCopy(event: ClipboardEvent) {
    caret.current = selectionIn(ref.current!);
    event.clipboardData.setData("text/plain", text.slice(...(caret.current ?? [0, 0])));
    event.preventDefault();
    if (event.type === "cut") insert("");
  }

  function onPaste(event: ClipboardEvent) {
    caret.current = selectionIn(ref.current!);
    event.preventDefault();
    insert(event.clipboardData.getData("text/plain"));
  }

  return (
    <div className="ed-chip-text" data-formula={formula || undefined}>
      <div
        ref={ref}
        role="textbox"
        aria-label={label}
        contentEditable="plaintext-only"
        spellCheck={!formula}
        data-hint={text ? undefined : placeholder}
        onInput={() => onChange(read(ref.current!))}
        onBlur={() => (caret.current = selectionIn(ref.current!) ?? caret.current)}
        {...{ onKeyDown, onCopy, onPaste }}
        onCut={onCopy}
      />
      {tools?.(insert)}
      <IconButton icon={CirclePlus} label="Insert a value" onClick={() => setPicking("clicked")} />
      {picking && (
        <ValuePicker
          anchor={ref.current!}
          onPick={(path) => insert(`{${path}}`)}
          onClose={() => (picking === "typed" ? insert("{") : setPicking(undefined))}
        />
      )}
    </div>
  );
}
