// The read-only canvas of the `canvas` template tag: a version, with a run, counts or a comparison.
import { createRoot } from "react-dom/client";
import { Canvas } from "./canvas/Canvas";
import { ViewContext, createView, isFolded, showStep } from "./canvas/view";
import type { ViewStore } from "./canvas/view";
import { END, START, outlineOf, ownersOf } from "./document/outline";
import type { Outline } from "./document/outline";
import { parse } from "./json/codec";
import { asObject, asText, entriesOf } from "./json/values";
import { POLLING_NOTICE, followRun } from "./runs/following";
import { Progress, progressAt } from "./runs/progress";
import type { RunEvent } from "./runs/progress";
import "./styles/canvas.css";

const NOTABLE = ["running", "waiting", "failed"];

const announce = (name: string, detail: unknown) => document.dispatchEvent(new CustomEvent(name, { detail }));

function showRun(runId: string, outline: Outline, view: ViewStore, notice: HTMLElement) {
  const events: RunEvent[] = [];
  const live = new Progress();
  let seq: number | null = null;

  function draw() {
    const progress = seq === null ? live : progressAt(events, seq);
    const picture = progress.picture(outline);
    view.setState(picture);
    // The view follows the run until the person looks elsewhere.
    const { selected, movedByHand, reveal } = view.getState();
    const current = outline.steps.findLast((step) =>
      NOTABLE.includes(picture.statuses.get(step.pointer) ?? ""),
    );
    if (!current || selected.length || movedByHand) return;
    const { id } =
      ownersOf(current.lane).findLast((owner) => isFolded(owner, view.getState().toggled)) ?? current;
    if (id !== reveal?.id) view.setState({ reveal: { id, focus: false } });
  }

  function onEvents(news: RunEvent[]) {
    events.push(...news);
    for (const event of news) live.add(event);
    draw();
    announce("run-events", news);
  }

  document.addEventListener("run-seek", (event) => {
    seq = (event as CustomEvent).detail.seq;
    draw();
  });
  notice.textContent = POLLING_NOTICE;
  followRun(runId, onEvents, (polling) => (notice.hidden = !polling));
}

function mount(element: HTMLElement) {
  const given = asObject(parse(element.querySelector("script")!.textContent));
  const workflow = asObject(parse(asText(given.document)));
  const outline = outlineOf(workflow);
  const marks = new Map(entriesOf(given.marks).map(([pointer, mark]) => [pointer, asText(mark)]));
  const view = createView({
    showsRun: !!given.run,
    statuses: marks,
    counts: (given.counts ?? undefined) as Record<string, number> | undefined,
  });
  const chosen = outline.byPointer.get(new URLSearchParams(location.search).get("node") ?? "");
  const first = chosen ?? outline.steps.find((step) => marks.has(step.pointer));
  if (first) showStep(view, outline, first.id, false);
  view.subscribe(({ selected }, before) => {
    const id = selected.at(-1);
    if (selected === before.selected || !id) return;
    announce("step-selected", { pointer: id === START || id === END ? "" : outline.byId.get(id)?.pointer });
  });
  if (given.run) showRun(asText(given.run), outline, view, element.querySelector("[role=status]")!);
  createRoot(element.querySelector(".flow-mount")!).render(
    <ViewContext value={view}>
      <Canvas document={workflow} />
    </ViewContext>,
  );
}

document.querySelectorAll<HTMLElement>("[data-canvas]").forEach(mount);
