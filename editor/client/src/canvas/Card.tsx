import type { Node, NodeProps } from "@xyflow/react";
import { ChevronDown, ChevronRight, Pin, StickyNote } from "lucide-react";
import { memo, useContext } from "react";
import { END, START } from "../document/outline";
import { counted } from "../language/wording";
import { StepIcon } from "./icons";
import type { Look } from "./icons";
import { ViewContext, toggleFold, useView } from "./view";
import type { View } from "./view";

/** Only plain values, so that a card whose step has not changed is not drawn again. */
export type CardData = {
  pointer: string;
  look: Look | undefined;
  label: string;
  summary: string;
  note: string;
  canFold: boolean;
  /** How many steps it hides, if it is folded. */
  hidden: number | undefined;
};
export type CardNode = Node<CardData, "card">;

const STATUS_WORDS: Record<string, string> = {
  running: "Running",
  waiting: "Waiting",
  ok: "Done",
  failed: "Failed",
  stopped: "Stopped",
  added: "Added",
  removed: "Removed",
  moved: "Moved",
  changed: "Changed",
};

function statusOf(view: View, id: string, pointer: string): string {
  if (view.showsRun && id === START) return "ok";
  if (view.showsRun && id === END) return view.ending === "complete" ? "ok" : "idle";
  return view.statuses.get(pointer) ?? "idle";
}

export const Card = memo(
  function Card({ id, data }: NodeProps<CardNode>) {
    const store = useContext(ViewContext);
    const selected = useView((view) => view.selected.includes(id));
    const takesTab = useView((view) => (view.selected.at(-1) ?? START) === id);
    const status = useView((view) => statusOf(view, id, data.pointer));
    const count = useView((view) => view.counts && (view.counts[data.pointer] ?? 0));
    const pinned = useView((view) => view.pinned.has(id));
    const severity = useView((view) => view.problems.get(id)?.[0]?.severity);
    const problems = useView((view) =>
      view.problems
        .get(id)
        ?.map((problem) => problem.message)
        .join("\n"),
    );
    const isTerminal = id === START || id === END;
    const Chevron = data.hidden === undefined ? ChevronDown : ChevronRight;
    return (
      <div
        className="flow-card"
        role="group"
        aria-label={data.label}
        aria-current={selected}
        tabIndex={takesTab ? 0 : -1}
        data-card={id}
        data-pointer={data.pointer}
        data-status={status}
        data-problem={severity}
        data-terminal={isTerminal || undefined}
        data-folded={data.hidden !== undefined || undefined}
      >
        <StepIcon look={data.look} />
        <div className="flow-words" title={data.summary}>
          <strong>{data.label}</strong>
          <span>{data.summary}</span>
        </div>
        {data.canFold && (
          <button
            type="button"
            className="flow-fold nodrag"
            tabIndex={-1}
            aria-label={data.hidden === undefined ? "Fold" : "Unfold"}
            onClick={(event) => {
              event.stopPropagation();
              toggleFold(store, id);
            }}
          >
            <Chevron size={16} aria-hidden />
          </button>
        )}
        <div className="flow-tags">
          {data.hidden !== undefined && <span>{counted(data.hidden, "step")}</span>}
          {data.note && (
            <span data-tone="note" title={data.note}>
              <StickyNote size={11} aria-hidden /> <span>{data.note}</span>
            </span>
          )}
          {pinned && (
            <span data-tone="running">
              <Pin size={11} aria-hidden /> Pinned
            </span>
          )}
          {count !== undefined && !isTerminal && <span>{counted(count, "run")}</span>}
          {severity && (
            <span data-tone={severity} title={problems}>
              {severity === "error" ? "Problem" : "Warning"}
            </span>
          )}
          {STATUS_WORDS[status] && id !== START && <span data-tone={status}>{STATUS_WORDS[status]}</span>}
        </div>
      </div>
    );
  },
  (before, after) => before.data === after.data,
);
