// Which part of the picture is in view.
import type { Viewport } from "@xyflow/react";
import type { Box } from "./layout";

const MARGIN = 36;
const SMALLEST_READABLE_ZOOM = 0.75;

interface Size {
  width: number;
  height: number;
}

/** All of it if that can be read, and otherwise its beginning. For editing, only its width need fit. */
export function openingViewport(bounds: Box, { width, height }: Size, editing: boolean): Viewport {
  const fittingHeight = editing ? 1 : (height - 2 * MARGIN) / bounds.height;
  const zoom = Math.max(Math.min(1, (width - MARGIN) / bounds.width, fittingHeight), SMALLEST_READABLE_ZOOM);
  return { x: width / 2, y: MARGIN, zoom };
}

/** The least movement that shows a card, with the + buttons above and below it. */
export function viewportShowing(card: Box, { x, y, zoom }: Viewport, { width, height }: Size): Viewport {
  const shift = (start: number, length: number, room: number, margin: number) =>
    start < margin ? margin - start : Math.min(0, room - margin - start - length);
  return {
    x: x + shift(card.x * zoom + x, card.width * zoom, width, MARGIN),
    y: y + shift(card.y * zoom + y, card.height * zoom, height, Math.min(3 * MARGIN, height / 4)),
    zoom,
  };
}
