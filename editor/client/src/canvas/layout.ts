// The picture of an outline: top to bottom, with the lanes of a step side by side.
import { END, START } from "../document/outline";
import type { Lane, Outline, Slot, Step } from "../document/outline";

export const CARD = { width: 272, height: 72 };
const TERMINAL_HEIGHT = 48;
const GAP = 48;
const LANE_GAP = 28;
const EMPTY_LANE_WIDTH = 112;
const PADDING = 20;
const FORK = 22;
const NAME_HEIGHT = 22;

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Wire {
  id: string;
  path: string;
  y: number;
  height: number;
  /** It follows a step that finishes the run. */
  unused?: boolean;
  /** A run has taken it once it has reached this pointer, and left that one. */
  reached: string;
  left?: string;
}

export interface Layout {
  cards: Map<string, Box>;
  frames: (Box & { id: string })[];
  wires: Wire[];
  slots: (Slot & { x: number; y: number })[];
  names: { lane: Lane; x: number; y: number }[];
  bounds: Box;
}

/** Down, across and down again, with round corners. */
function elbow(fromX: number, fromY: number, acrossY: number, toX: number, toY: number): string {
  const radius = Math.min(10, Math.abs(toX - fromX) / 2);
  const turn = Math.sign(toX - fromX) * radius;
  const first = `V${acrossY - radius}q0 ${radius} ${turn} ${radius}`;
  return `M${fromX} ${fromY}${first}H${toX - turn}q${turn} 0 ${turn} ${radius}V${toY}`;
}

function finishes(step: Step | undefined): boolean {
  if (!step || !["If", "Try", "JudgedRoute", "ValueRoute"].includes(step.form ?? ""))
    return step?.form === "Stop";
  return step.lanes.every((lane) => lane.steps.some(finishes));
}

export function layOut(outline: Outline, isFolded: (step: Step) => boolean): Layout {
  const layout: Omit<Layout, "bounds"> = { cards: new Map(), frames: [], wires: [], slots: [], names: [] };
  const widths = new Map<Lane, number>();
  const isOpen = (step: Step) => step.lanes.length > 0 && !isFolded(step);
  const lanesWidth = (step: Step) =>
    step.lanes.reduce((sum, lane) => sum + laneWidth(lane) + LANE_GAP, -LANE_GAP);
  const stepWidth = (step: Step) =>
    isOpen(step) ? Math.max(CARD.width, lanesWidth(step)) + 2 * PADDING : CARD.width;

  function laneWidth(lane: Lane): number {
    if (!widths.has(lane)) widths.set(lane, Math.max(EMPTY_LANE_WIDTH, ...lane.steps.map(stepWidth)));
    return widths.get(lane)!;
  }

  /** These two return the y at which they end. */
  function placeLane(lane: Lane, x: number, top: number): number {
    let y = top;
    for (let index = 0; index <= lane.steps.length; index++) {
      const step = lane.steps[index];
      const left = step ? undefined : lane.steps.at(-1)?.pointer;
      const id = step?.id ?? `${lane.id}:end`;
      layout.slots.push({ lane, index, x, y: y + GAP / 2 });
      layout.wires.push({
        id,
        path: `M${x} ${y}v${GAP}`,
        y,
        height: GAP,
        unused: finishes(lane.steps[index - 1]),
        reached: step?.pointer ?? lane.pointer,
        left,
      });
      y = step ? placeStep(step, x, y + GAP) : y + GAP;
    }
    return y;
  }

  function placeStep(step: Step, x: number, top: number): number {
    layout.cards.set(step.id, { x: x - CARD.width / 2, y: top, ...CARD });
    const under = top + CARD.height;
    if (!isOpen(step)) return under;
    const frame = {
      id: step.id,
      x: x - stepWidth(step) / 2,
      y: top + CARD.height / 2,
      width: stepWidth(step),
      height: 0,
    };
    layout.frames.push(frame);
    const forks = step.lanes.some((lane) => lane.name) || step.lanes.length > 1;
    const laneTop = forks ? under + FORK + NAME_HEIGHT + 10 : under;
    let edge = x - lanesWidth(step) / 2;
    const ends = step.lanes.map((lane) => {
      const middle = edge + laneWidth(lane) / 2;
      edge += laneWidth(lane) + LANE_GAP;
      if (forks) {
        layout.names.push({ lane, x: middle, y: laneTop - NAME_HEIGHT / 2 });
        const path = elbow(x, under, under + FORK - 6, middle, laneTop);
        layout.wires.push({
          id: `${lane.id}:fork`,
          path,
          y: under,
          height: laneTop - under,
          reached: lane.pointer,
        });
      }
      return { lane, middle, y: placeLane(lane, middle, laneTop) };
    });
    const lowest = Math.max(...ends.map((end) => end.y));
    const bottom = forks ? lowest + FORK + 4 : lowest;
    for (const { lane, middle, y } of forks ? ends : []) {
      const path = elbow(middle, y, lowest + 10, x, bottom);
      layout.wires.push({
        id: `${lane.id}:join`,
        path,
        y,
        height: bottom - y,
        unused: finishes(lane.steps.at(-1)),
        reached: lane.pointer,
        left: lane.steps.at(-1)?.pointer,
      });
    }
    frame.height = bottom - frame.y;
    return bottom;
  }

  const terminal = (y: number) => ({ x: -CARD.width / 2, y, width: CARD.width, height: TERMINAL_HEIGHT });
  layout.cards.set(START, terminal(0));
  const end = placeLane(outline.root, 0, TERMINAL_HEIGHT);
  layout.cards.set(END, terminal(end));
  const width = Math.max(CARD.width, laneWidth(outline.root));
  return { ...layout, bounds: { x: -width / 2, y: 0, width, height: end + TERMINAL_HEIGHT } };
}

export function nearest<T extends { x: number; y: number }>(
  places: T[],
  x: number,
  y: number,
): T | undefined {
  const distance = (place: T) => Math.hypot(place.x - x, place.y - y);
  return places.reduce<T | undefined>(
    (best, one) => (best && distance(best) <= distance(one) ? best : one),
    undefined,
  );
}
