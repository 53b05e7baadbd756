import { Background, Controls, MiniMap, ReactFlow, ReactFlowProvider, useReactFlow } from "@xyflow/react";
import type { OnNodeDrag } from "@xyflow/react";
import { useCallback, useContext, useEffect, useLayoutEffect, useMemo, useRef, useState } from "react";
import type { KeyboardEvent, MouseEvent, ReactNode } from "react";
import { liesWithin } from "../document/edits";
import { START, outlineOf, slotId } from "../document/outline";
import type { Slot } from "../document/outline";
import type { JsonObject } from "../json/values";
import { openingViewport, viewportShowing } from "./camera";
import { Card } from "./Card";
import type { CardNode } from "./Card";
import { cardsOf } from "./cards";
import { layOut, nearest } from "./layout";
import type { Layout } from "./layout";
import { ViewContext, isFolded, toggleFold, useView } from "./view";
import { Wires } from "./Wires";

const NODE_TYPES = { card: Card };
const FARTHEST_DROP = 220;
const MOST_CARDS_DRAWN = 80;
// React Flow reports clicks and drags only. The selection and the keys are ours.
const PLAIN_FLOW = {
  nodesConnectable: false,
  nodesFocusable: false,
  elementsSelectable: false,
  disableKeyboardA11y: true,
  zoomOnDoubleClick: false,
  deleteKeyCode: null,
  selectionKeyCode: null,
  multiSelectionKeyCode: null,
  panActivationKeyCode: null,
  nodeDragThreshold: 5,
  minZoom: 0.1,
  maxZoom: 1.5,
  attributionPosition: "bottom-right",
} as const;
// A node with no handler would let clicks through to the pane.
const takeClicks = () => {};

export interface Editing {
  onInsert(slot: Slot, anchor: Element): void;
  onMove(slot: Slot): void;
}

interface Props {
  document: JsonObject;
  editing?: Editing;
  children?: ReactNode;
}

function neighbour(layout: Layout, id: string, key: string): string | undefined {
  const ids = [...layout.cards.keys()];
  if (key === "ArrowDown" || key === "ArrowUp") return ids[ids.indexOf(id) + (key === "ArrowUp" ? -1 : 1)];
  if (key === "Home" || key === "End") return ids.at(key === "Home" ? 0 : -1);
  const from = layout.cards.get(id);
  const side = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (!from || !side) return undefined;
  const beside = [...layout.cards].filter(([, box]) => (box.x - from.x) * side > 0);
  return nearest(
    beside.map(([id, box]) => ({ id, x: box.x / 4, y: box.y })),
    from.x / 4,
    from.y,
  )?.id;
}

function Flow({ document, editing, children }: Props) {
  const store = useContext(ViewContext);
  const flow = useReactFlow();
  const frame = useRef<HTMLDivElement>(null);
  const toggled = useView((view) => view.toggled);
  const reveal = useView((view) => view.reveal);
  const showsRun = useView((view) => view.showsRun);
  const layout = useMemo(
    () => layOut(outlineOf(document), (step) => isFolded(step, toggled)),
    [document, toggled],
  );
  const latest = useRef({ layout, cards: [] as CardNode[] });
  const cards = useMemo(
    () => cardsOf(document, layout, toggled, latest.current.cards),
    [document, layout, toggled],
  );
  latest.current = { layout, cards };
  const [opening, setOpening] = useState<ReturnType<typeof openingViewport>>();
  const isReady = flow.viewportInitialized;
  // Off-screen steps are left out of a large draft, so that an edit near its top stays quick.
  const culls = !!editing && cards.length > MOST_CARDS_DRAWN;
  const size = () => frame.current!.getBoundingClientRect();

  useLayoutEffect(() => {
    let { width } = size();
    setOpening(openingViewport(latest.current.layout.bounds, size(), !!editing));
    // What was in the middle stays there when a panel opens.
    const observer = new ResizeObserver(() => {
      const [{ x, ...rest }, growth] = [flow.getViewport(), size().width - width];
      if (growth) void flow.setViewport({ x: x + growth / 2, ...rest });
      width += growth;
    });
    observer.observe(frame.current!);
    return () => observer.disconnect();
  }, []);

  useEffect(() => {
    const box = reveal && latest.current.layout.cards.get(reveal.id);
    if (!box || !isReady) return;
    void flow.setViewport(viewportShowing(box, flow.getViewport(), size()));
    const card = () => frame.current?.querySelector<HTMLElement>(`[data-card="${CSS.escape(reveal.id)}"]`);
    const focus = () => card()?.focus({ preventScroll: true });
    // React Flow draws a new card a moment after it is told of it.
    if (reveal.focus) card() ? focus() : requestAnimationFrame(focus);
  }, [reveal, flow, isReady]);

  const dragging = useMemo(() => {
    const dropAt = (event: Parameters<OnNodeDrag>[0]) => {
      const { clientX, clientY } = "changedTouches" in event ? event.changedTouches[0]! : event;
      const { x, y } = flow.screenToFlowPosition({ x: clientX, y: clientY });
      const open = latest.current.layout.slots.filter((slot) => !liesWithin(slot, store.getState().selected));
      const slot = nearest(open, x, y);
      return { x, y, slot: slot && Math.hypot(slot.x - x, slot.y - y) < FARTHEST_DROP ? slot : undefined };
    };
    const onNodeDragStart: OnNodeDrag = (_, { id }) => {
      if (!store.getState().selected.includes(id)) store.setState({ selected: [id] });
    };
    const onNodeDrag: OnNodeDrag = (event) => {
      const { slot, ...point } = dropAt(event);
      store.setState({ drag: { ...point, slot: slot && slotId(slot) } });
    };
    const onNodeDragStop: OnNodeDrag = (event) => {
      const { slot } = dropAt(event);
      store.setState({ drag: undefined });
      if (slot) editing?.onMove(slot);
    };
    return { onNodeDragStart, onNodeDrag, onNodeDragStop };
  }, [editing, flow, store]);

  const onMoveStart = useCallback(
    (byHand: unknown) => byHand && store.setState({ movedByHand: true }),
    [store],
  );

  function onClick(event: MouseEvent) {
    const target = event.target as Element;
    const button = target.closest<HTMLElement>("[data-slot]");
    const id = target.closest<HTMLElement>("[data-card]")?.dataset.card;
    const { selected } = store.getState();
    if (button)
      editing?.onInsert(
        layout.slots.find((slot) => slotId(slot) === button.dataset.slot)!,
        button,
      );
    else if (id && editing && (event.shiftKey || event.ctrlKey || event.metaKey)) {
      store.setState({
        selected: selected.includes(id) ? selected.filter((one) => one !== id) : [...selected, id],
      });
    } else if (id) store.setState({ selected: [id] });
    else if (editing && target.matches(".react-flow__pane")) store.setState({ selected: [] });
  }

  function onKeyDown(event: KeyboardEvent) {
    const current = (event.target as HTMLElement).dataset.card;
    if (!current || event.altKey || event.ctrlKey || event.metaKey) return;
    const { selected } = store.getState();
    const id = neighbour(layout, current, event.key);
    if (id) {
      const kept = editing && event.shiftKey ? selected.filter((one) => one !== id && one !== START) : [];
      store.setState({ selected: [...kept, id], reveal: { id, focus: true } });
    } else if (event.key === " ") toggleFold(store, current);
    else if (event.key === "Enter" && !selected.includes(current)) store.setState({ selected: [current] });
    else return;
    event.preventDefault();
  }

  return (
    <div
      className="flow"
      ref={frame}
      data-shows-run={showsRun || undefined}
      onClick={onClick}
      onKeyDown={onKeyDown}
    >
      {opening && (
        <ReactFlow
          {...PLAIN_FLOW}
          {...dragging}
          aria-label="The workflow's steps"
          nodes={cards}
          nodeTypes={NODE_TYPES}
          defaultViewport={opening}
          nodesDraggable={!!editing}
          onlyRenderVisibleElements={culls}
          onMoveStart={onMoveStart}
          onNodeClick={takeClicks}
          // On a page that scrolls, the wheel stays the page's.
          panOnScroll={!!editing}
          zoomOnScroll={false}
          preventScrolling={!!editing}
        >
          <Background gap={20} />
          <Wires layout={layout} editable={!!editing} culls={culls} />
          <Controls showInteractive={false} />
          {editing && (
            <MiniMap
              position="top-right"
              pannable
              zoomable
              width={96}
              height={120}
              nodeBorderRadius={12}
              ariaLabel="Minimap"
            />
          )}
          {children}
        </ReactFlow>
      )}
    </div>
  );
}

export const Canvas = (props: Props) => (
  <ReactFlowProvider>
    <Flow {...props} />
  </ReactFlowProvider>
);
