// The test run in hand: starting it, following it, and showing it on the draft as that changes.
import { create } from "zustand";
import { homeOf, outlineOf } from "../document/outline";
import type { Step } from "../document/outline";
import { Refusal, ask, messageOf } from "../editing/server";
import { currentDocument, currentOutline, useEditor, view } from "../editing/store";
import { asList, asObject, asText, freeName, keysOf, withField } from "../json/values";
import type { JsonObject, Maybe } from "../json/values";
import { nodePointer } from "../language/paths";
import { followRun } from "../runs/following";
import { Progress, endsRun } from "../runs/progress";
import type { RunEvent } from "../runs/progress";
import { withPins } from "./pins";

export interface Trial {
  /** The step that is tested alone, and the values that it is given. */
  only?: { id: string; input: JsonObject };
  starting: boolean;
  refusals: string[];
  runId?: string;
  polling: boolean;
  ending?: JsonObject;
  /** The open reviews' events, by review id. */
  reviews: ReadonlyMap<string, RunEvent>;
  /** By step id, the latest event of each type. They outlast the test, as sample values. */
  seen: ReadonlyMap<string, Record<string, RunEvent>>;
  /** The steps that this test has reached. */
  reached: ReadonlySet<string>;
}

const BLANK = { starting: false, refusals: [], runId: undefined, polling: false, ending: undefined };
export const useTrial = create<Trial>(() => ({
  ...BLANK,
  reviews: new Map(),
  seen: new Map(),
  reached: new Set(),
}));

let stopFollowing = () => {};
let shown: { tested: JsonObject; progress: Progress } | undefined;

function draw(): void {
  if (!shown) return;
  const [then, now] = [outlineOf(shown.tested), currentOutline()];
  const picture = shown.progress.picture(then);
  const moves = [
    ...then.steps.map((step) => [step.pointer, now.byId.get(step.id)?.pointer] as const),
    ...[...then.lanes.values()].map((lane) => [lane.pointer, now.lanes.get(lane.id)?.pointer] as const),
  ].filter((move): move is [string, string] => move[1] !== undefined && picture.statuses.has(move[0]));
  const alone = !!useTrial.getState().only;
  view.setState({
    showsRun: !alone,
    ending: picture.ending,
    statuses: new Map(
      moves
        .filter(([from]) => !alone || from !== "/root")
        .map(([from, to]) => [to, picture.statuses.get(from)!]),
    ),
    neverLeft: new Set(moves.filter(([from]) => picture.neverLeft.has(from)).map(([, to]) => to)),
  });
}

useEditor.subscribe((state, before) => state.document !== before.document && draw());

function onEvents(events: RunEvent[]): void {
  const before = useTrial.getState();
  const [seen, reviews, reached] = [new Map(before.seen), new Map(before.reviews), new Set(before.reached)];
  for (const event of events) {
    shown!.progress.add(event);
    const step = outlineOf(shown!.tested).byPointer.get(nodePointer(event.executionPath ?? ""));
    if (step && !event.executionPath.includes("/turns/")) {
      seen.set(step.id, { ...(reached.has(step.id) && seen.get(step.id)), [event.type]: event });
      reached.add(step.id);
    }
    if (event.type === "review.opened") reviews.set(asText(event.detail.review), event);
    else if (event.type.startsWith("review.")) reviews.delete(asText(event.detail.review));
  }
  useTrial.setState({ seen, reviews, reached, ending: events.find(endsRun)?.detail });
  draw();
}

export function stopTrial(): void {
  const { runId, ending } = useTrial.getState();
  // It may have just ended by itself.
  if (runId && !ending) ask(`/editor/runs/${runId}/cancel`, {}).catch(() => {});
}

export function clearTrial(): void {
  stopTrial();
  stopFollowing();
  shown = undefined;
  useTrial.setState({ ...BLANK, reviews: new Map(), reached: new Set() });
  view.setState({ showsRun: false, statuses: new Map(), ending: "" });
}

function documentOfOne(step: Step): JsonObject {
  const schemas = asObject(homeOf(currentDocument(), step.home).schemas);
  const anything = freeName("anything", keysOf(schemas));
  const root = { node: "chain", steps: [step.node] };
  return {
    v: 2,
    name: step.node.label ?? "Step",
    schemas: withField(schemas, anything, {}),
    output: { schemaId: anything },
    root,
  };
}

function reasonsIn(error: unknown): string[] {
  const issues = error instanceof Refusal ? asList(error.facts.issues).map(asObject) : [];
  const place = (path: Maybe) =>
    /^\/input\/(.+)/.exec(asText(path))?.[1]?.replaceAll("/", " › ").concat(": ") ?? "";
  return issues.length
    ? issues.map((issue) => place(issue.path) + asText(issue.message))
    : [messageOf(error)];
}

export async function startTrial(only?: Trial["only"]): Promise<void> {
  if (useTrial.getState().starting) return;
  clearTrial();
  const step = only && currentOutline().byId.get(only.id);
  const { pins, sampleInput } = useEditor.getState();
  const asked = withPins(step ? documentOfOne(step) : currentDocument(), pins);
  useTrial.setState({ only: step && only, starting: true });
  useEditor.setState({ panel: "test" });
  try {
    const { id } = await ask<{ id: string }>("test", {
      ...asked,
      input: step ? only.input : (sampleInput ?? {}),
    });
    shown = { tested: asked.document, progress: new Progress() };
    useTrial.setState({ runId: id, starting: false });
    stopFollowing = followRun(id, onEvents, (polling) => useTrial.setState({ polling }));
  } catch (error) {
    useTrial.setState({ refusals: reasonsIn(error), starting: false });
  }
}
