// All that lies under the cards: frames, wires, the names of lanes and the + buttons.
import { ViewportPortal, useViewportStore } from "@xyflow/react";
import { Plus } from "lucide-react";
import { memo } from "react";
import { labelOf, slotId } from "../document/outline";
import type { Slot } from "../document/outline";
import { counted } from "../language/wording";
import type { Layout, Wire } from "./layout";
import { useView } from "./view";
import type { View } from "./view";

// What is near the view is found in bands this high, so that panning seldom draws again.
const BAND = 400;

const at = (x: number, y: number) => ({ left: x, top: y });

function isTaken(
  { statuses, showsRun, neverLeft }: View,
  reached: string,
  left: string | undefined,
): boolean {
  return (
    showsRun && statuses.has(reached) && (!left || (statuses.get(left) === "ok" && !neverLeft.has(left)))
  );
}

const WirePath = memo(function WirePath({ path, reached, left, unused }: Omit<Wire, "id" | "y" | "height">) {
  const taken = useView((view) => isTaken(view, reached, left));
  return (
    <path d={path} data-reaches={reached} data-taken={taken || undefined} data-unused={unused || undefined} />
  );
});

function slotInWords({ lane, index }: Slot): string {
  const previous = lane.steps[index - 1];
  if (previous) return `Add a step after ${labelOf(previous)}`;
  if (!lane.owner) return "Add a step at the start";
  return `Add a step in ${labelOf(lane.owner)}${lane.name && `: ${lane.name}`}`;
}

const SlotButton = memo(function SlotButton(slot: {
  id: string;
  x: number;
  y: number;
  words: string;
  alone: boolean;
}) {
  const isTarget = useView((view) => view.drag?.slot === slot.id);
  return (
    <button
      type="button"
      className="flow-slot nopan"
      style={at(slot.x, slot.y)}
      aria-label={slot.words}
      title={slot.words}
      tabIndex={slot.alone ? 0 : -1}
      data-slot={slot.id}
      data-alone={slot.alone || undefined}
      data-target={isTarget || undefined}
    >
      <Plus size={14} aria-hidden />
    </button>
  );
});

function DraggedSteps() {
  const drag = useView((view) => view.drag);
  const count = useView((view) => view.selected.length);
  return (
    drag && <div className="flow-dragged" style={at(drag.x, drag.y)}>{`Move ${counted(count, "step")}`}</div>
  );
}

export const Wires = memo(function Wires({
  layout,
  editable,
  culls,
}: {
  layout: Layout;
  editable: boolean;
  culls: boolean;
}) {
  const band = (y: number, [, top, zoom]: number[]) => Math.floor((y - top!) / zoom! / BAND);
  const first = useViewportStore(({ transform }) => (culls ? band(0, transform) : -Infinity));
  const last = useViewportStore(({ transform, height }) => (culls ? band(height, transform) : Infinity));
  const near = ({ y, height = 0 }: { y: number; height?: number }) =>
    y + height > (first - 1) * BAND && y < (last + 2) * BAND;
  return (
    <ViewportPortal>
      <div className="flow-under">
        {layout.frames.filter(near).map(({ id, x, y, width, height }) => (
          <div key={id} className="flow-frame" style={{ ...at(x, y), width, height }} />
        ))}
        <svg className="flow-wires" aria-hidden>
          {layout.wires.filter(near).map(({ id, path, reached, left, unused }) => (
            <WirePath key={id} {...{ path, reached, left, unused }} />
          ))}
        </svg>
        {layout.names.filter(near).map(({ lane, x, y }) => (
          <span key={lane.id} className="flow-lane" style={at(x, y)} title={lane.name}>
            {lane.name}
          </span>
        ))}
        {editable &&
          layout.slots
            .filter(near)
            .map((slot) => (
              <SlotButton
                key={slot.lane.steps[slot.index]?.id ?? slot.lane.id}
                id={slotId(slot)}
                x={slot.x}
                y={slot.y}
                words={slotInWords(slot)}
                alone={!slot.lane.steps.length}
              />
            ))}
      </div>
      <DraggedSteps />
    </ViewportPortal>
  );
});
