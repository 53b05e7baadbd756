// What a run's events say of each node.
import type { Outline } from "../document/outline";
import { isWithin, parentOf } from "../json/pointer";
import { asObject, asText } from "../json/values";
import type { JsonObject } from "../json/values";
import { nodePointer } from "../language/paths";

export interface RunEvent extends JsonObject {
  seq: number;
  type: string;
  label: string;
  executionPath: string;
  detail: JsonObject;
}

export type Status = "running" | "waiting" | "ok" | "failed" | "stopped";

const BEGINNINGS = ["node.start", "map.started", "parallel.started"];
const ENDINGS = ["node.end", "map.finished", "parallel.finished"];
const WAITS = ["review.opened", "wait.started", "budget.waiting"];
const WAKINGS = ["review.decided", "review.withdrawn", "wait.received", "wait.timed_out", "budget.freed"];

export const endsRun = (event: RunEvent) => event.type === "run.finished";

function upFrom(path: string): string[] {
  const pointers = [];
  for (let at = nodePointer(path); at; at = parentOf(at)) pointers.push(at);
  return pointers;
}

export class Progress {
  private ending = "";
  private blamedLabel = "";
  private last: RunEvent | undefined;
  private lastStop = "";
  private readonly outcomes = new Map<string, Status>();
  private readonly running = new Set<string>();
  private readonly waiting = new Set<string>();

  add(event: RunEvent): void {
    const { type, executionPath: path, detail } = event;
    if (endsRun(event)) return this.end(detail);
    if (!path) return;
    const pointer = nodePointer(path);
    this.last = event;
    this.reach(pointer);
    if (BEGINNINGS.includes(type)) this.running.add(path);
    if (ENDINGS.includes(type)) this.running.delete(path);
    if (WAITS.includes(type)) this.waiting.add(path);
    if (WAKINGS.includes(type) || type === "node.end") this.waiting.delete(path);
    if (type === "node.start" && detail.kind === "stop") this.lastStop = path;
    if (type === "if.evaluated") this.reach(`${pointer}/${asText(detail.taken)}`);
    if (type === "try.caught") this.stopUnder(`${path}/body`);
    if (type === "node.end" && detail.status === "failed") this.outcomes.set(pointer, "failed");
    if (type === "review.withdrawn" || detail.status === "escalated") this.stop(path, path);
  }

  /** What a canvas of the document that ran should show. */
  picture(outline: Outline) {
    const statuses = new Map(this.outcomes);
    for (const path of this.running) for (const at of upFrom(path)) statuses.set(at, "running");
    for (const path of this.waiting) for (const at of upFrom(path)) statuses.set(at, "waiting");
    // A condition that fails has no event of its own, so only the run's error names it.
    const blamed = outline.steps.filter(
      (step) => step.node.label === this.blamedLabel && statuses.has(step.lane.pointer),
    );
    if (blamed[0] && !blamed.some((step) => statuses.get(step.pointer) === "failed")) {
      for (const at of upFrom(blamed[0].pointer))
        statuses.set(at, at === blamed[0].pointer ? "failed" : "stopped");
    }
    const endedEarly = this.lastStop && this.last?.executionPath === this.lastStop;
    return { statuses, ending: this.ending, neverLeft: new Set(endedEarly ? upFrom(this.lastStop) : []) };
  }

  private reach(pointer: string): void {
    for (let at = pointer; at && !this.outcomes.has(at); at = parentOf(at)) this.outcomes.set(at, "ok");
  }

  /** Marks the node at `path`, and those around it as far out as `outer`. */
  private stop(path: string, outer: string): void {
    for (const at of upFrom(path)) {
      if (isWithin(at, nodePointer(outer)) && this.outcomes.get(at) !== "failed")
        this.outcomes.set(at, "stopped");
    }
  }

  private stopUnder(outer: string): void {
    for (const paths of [this.running, this.waiting]) {
      for (const path of paths) if (isWithin(path, outer) && paths.delete(path)) this.stop(path, outer);
    }
  }

  private end(detail: JsonObject): void {
    this.ending = asText(detail.status);
    this.blamedLabel = asText(asObject(detail.error).label);
    const { last } = this;
    if (this.ending === "complete") {
      this.running.clear();
      this.waiting.clear();
    } else this.stopUnder("");
    if (
      last &&
      (this.ending === "rejected" || (this.ending === "failed" && last.detail.status === "failed"))
    ) {
      this.stop(last.executionPath, "");
    }
  }
}

export function progressAt(events: RunEvent[], seq: number | null): Progress {
  const progress = new Progress();
  for (const event of events) if (seq === null || event.seq <= seq) progress.add(event);
  return progress;
}
