// CodeMirror. Only `LazyCode` imports this, so it is fetched when first needed.
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { javascript } from "@codemirror/lang-javascript";
import { json } from "@codemirror/lang-json";
import { HighlightStyle, bracketMatching, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { Annotation } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { useEffect, useRef } from "react";

export interface CodeProps {
  label: string;
  language: "javascript" | "json";
  text: string;
  onChange(text: string): void;
}

const fromOutside = Annotation.define<boolean>();
const COLOURS = HighlightStyle.define([
  { tag: [tags.keyword, tags.propertyName], color: "var(--accent)" },
  { tag: tags.string, color: "var(--success)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--warning)" },
  { tag: tags.comment, color: "var(--muted)" },
]);
const THEME = EditorView.theme({
  "&": { height: "100%", fontSize: "13px" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)" },
  ".cm-content": { caretColor: "var(--text)" },
  ".cm-gutters": { background: "var(--surface-2)", color: "var(--muted)", border: "none" },
});

// Left to replace a selection, Chromium would carry its colour over in an inline style, which is forbidden.
const REPLACING = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    if (inputType !== "insertText" || data === null || view.state.selection.main.empty) return false;
    view.dispatch(view.state.replaceSelection(data), { userEvent: "input.type", scrollIntoView: true });
    return true;
  },
});

export default function CodeEditor({ label, language, text, onChange }: CodeProps) {
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(null);
  const report = useRef(onChange);
  report.current = onChange;

  useEffect(() => {
    // In a shadow root its styles are adopted, not inlined, which the content security policy allows.
    const root =
      host.current!.shadowRoot ?? host.current!.attachShadow({ mode: "open", delegatesFocus: true });
    const extensions = [
      [
        lineNumbers(),
        history(),
        indentOnInput(),
        bracketMatching(),
        EditorView.lineWrapping,
        THEME,
        REPLACING,
      ],
      language === "json" ? json() : javascript(),
      syntaxHighlighting(COLOURS),
      keymap.of([...defaultKeymap, ...historyKeymap]),
      EditorView.contentAttributes.of({ "aria-label": label }),
      EditorView.updateListener.of(({ docChanged, transactions, state }) => {
        if (docChanged && !transactions.some((one) => one.annotation(fromOutside)))
          report.current(state.doc.toString());
      }),
    ];
    const created = (editor.current = new EditorView({ doc: text, root, parent: root, extensions }));
    return () => created.destroy();
  }, [label, language]);

  useEffect(() => {
    const { doc } = editor.current!.state;
    if (doc.toString() === text) return;
    editor.current!.dispatch({
      changes: { from: 0, to: doc.length, insert: text },
      annotations: fromOutside.of(true),
    });
  }, [text]);

  return <div className="ed-code" ref={host} />;
}
