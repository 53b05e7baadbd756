import { Braces, FlaskConical, History, Keyboard, Redo2, Search, Undo2 } from "lucide-react";
import type { MouseEvent } from "react";
import { counted } from "../language/wording";
import { IconButton } from "../ui/controls";
import { useChecks } from "./checking";
import { keepMine, save, takeTheirs, useSaving } from "./saving";
import { page } from "./server";
import { redo, tell, undo, useEditor } from "./store";

const SAVE_WORDS = {
  saved: "Saved",
  saving: "Saving…",
  offline: "Offline: kept in this browser",
  refused: "Not saved",
  conflict: "Not saved",
};
const HISTORY = `/workflows/${page.slug}/history/`;

const EVALUATIONS = [
  ["cases", "Test cases"],
  ["backtest", "Backtest"],
  ["thresholds", "Thresholds"],
];

/** The page that a link leads to reads the draft from the server. */
async function saveFirst(event: MouseEvent<HTMLAnchorElement>) {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return void save();
  const { href } = event.currentTarget;
  event.preventDefault();
  await save();
  if (useSaving.getState().state === "saved") location.assign(href);
  else
    tell("The draft is not saved yet, so that page would show an older one.", {
      label: "Go anyway",
      run: () => location.assign(href),
    });
}

function ProblemCount() {
  const { findings, checked } = useChecks();
  const isCurrent = useEditor((state) => state.document === checked);
  const panel = useEditor((state) => state.panel);
  const errors = findings.filter(({ severity }) => severity === "error").length;
  const words = errors
    ? counted(errors, "problem")
    : findings.length
      ? counted(findings.length, "warning")
      : "No problems";
  return (
    <button
      type="button"
      className="button small ed-count"
      aria-pressed={panel === "problems"}
      aria-busy={!isCurrent}
      data-severity={findings[0]?.severity}
      onClick={() => useEditor.setState({ panel: panel === "problems" ? undefined : "problems" })}
    >
      {checked ? words : "Checking…"}
    </button>
  );
}

export function Toolbar() {
  const { state, latest } = useSaving();
  const canUndo = useEditor((editor) => editor.past.length > 0);
  const canRedo = useEditor((editor) => editor.future.length > 0);
  const testing = useEditor((editor) => editor.panel === "test");
  const open = (dialog: "find" | "json" | "keys" | "publish") => () => useEditor.setState({ dialog });
  return (
    <div className="ed-toolbar">
      <h1>
        <a href={`/workflows/${page.slug}/`}>{page.title}</a>
      </h1>
      <span className="badge">{latest ? `Draft · version ${latest} is live` : "Draft"}</span>
      <span className="ed-saved" role="status" aria-label="Saving" data-state={state}>
        {SAVE_WORDS[state]}
      </span>
      <IconButton icon={Undo2} label="Undo" disabled={!canUndo} onClick={undo} />
      <IconButton icon={Redo2} label="Redo" disabled={!canRedo} onClick={redo} />
      <IconButton icon={Search} label="Find a step" onClick={open("find")} />
      <IconButton icon={Braces} label="Show as JSON" onClick={open("json")} />
      <IconButton icon={Keyboard} label="Keyboard shortcuts" onClick={open("keys")} />
      <a className="button quiet small" href={HISTORY} onClick={saveFirst}>
        <History size={15} aria-hidden /> Versions
      </a>
      <details className="menu">
        <summary className="button quiet small">Evaluate ▾</summary>
        <div>
          {EVALUATIONS.map(([path, title]) => (
            <a
              key={path}
              className="button quiet"
              href={`/workflows/${page.slug}/${path}/`}
              onClick={saveFirst}
            >
              {title}
            </a>
          ))}
        </div>
      </details>
      <ProblemCount />
      <button
        type="button"
        className="button small"
        aria-pressed={testing}
        onClick={() => useEditor.setState({ panel: testing ? undefined : "test" })}
      >
        <FlaskConical size={15} aria-hidden /> Test
      </button>
      <button type="button" className="button primary small" onClick={open("publish")}>
        Publish…
      </button>
    </div>
  );
}

export function SaveNotice() {
  const { state, message, theirs } = useSaving();
  if (theirs) {
    return (
      <div className="ed-banner" role="alert">
        <span>
          <strong>
            {theirs.savedBy === page.user
              ? "You have changed this draft in another tab."
              : `${theirs.savedBy} has changed this draft meanwhile.`}
          </strong>{" "}
          Whichever you do not keep is put aside under{" "}
          <a href={HISTORY} target="_blank">
            Versions
          </a>
          , where you can compare and restore it.
        </span>
        <button type="button" className="button small" onClick={takeTheirs}>
          Take theirs
        </button>
        <button type="button" className="button small" onClick={keepMine}>
          Keep mine
        </button>
      </div>
    );
  }
  return (
    state === "refused" && (
      <div className="ed-banner" role="alert">
        {message} Your changes are kept in this browser.
      </div>
    )
  );
}
