import { shallow } from "zustand/shallow";
import { END, START, homeOf, labelOf, noteOf, outlineOf, stepsInside } from "../document/outline";
import { inputSchemaOf } from "../document/references";
import { asObject, asText, keysOf } from "../json/values";
import type { JsonObject } from "../json/values";
import { titleOf } from "../language/definitions";
import { pathInWords } from "../language/paths";
import { stepInWords } from "../language/wording";
import type { CardData, CardNode } from "./Card";
import type { Layout } from "./layout";
import { isFolded } from "./view";

// Without this, React Flow draws every card once to look for handles.
const NO_HANDLES: CardNode["handles"] = [];

function dataOf(document: JsonObject, id: string, toggled: ReadonlySet<string>): CardData {
  const step = outlineOf(document).byId.get(id);
  if (step) {
    return {
      pointer: step.pointer,
      look: step.form,
      label: labelOf(step),
      summary: stepInWords(step.node, asObject(homeOf(document, step.home).schemas)) || titleOf(step.form),
      note: noteOf(step.node),
      canFold: step.lanes.length > 0,
      hidden: isFolded(step, toggled) ? stepsInside(step).length : undefined,
    };
  }
  const plain = { note: "", canFold: false, hidden: undefined };
  if (id === START) {
    const fields = keysOf(inputSchemaOf(document).properties).join(", ");
    return {
      ...plain,
      pointer: "/input",
      look: START,
      label: "Start",
      summary: fields ? `with ${fields}` : "with any input",
    };
  }
  const result = pathInWords(asText(asObject(document.output).path)) || "all values";
  return { ...plain, pointer: "/output", look: END, label: "Result", summary: `returns ${result}` };
}

/** React Flow's nodes. One that has not changed is the same object as in `former`. */
export function cardsOf(
  document: JsonObject,
  layout: Layout,
  toggled: ReadonlySet<string>,
  former: CardNode[],
) {
  const known = new Map(former.map((card) => [card.id, card]));
  return [...layout.cards].map(([id, { x, y, width, height }]): CardNode => {
    const before = known.get(id);
    const fresh = dataOf(document, id, toggled);
    const data = before && shallow(before.data, fresh) ? before.data : fresh;
    if (before?.data === data && shallow(before.position, { x, y })) return before;
    const fixed = id === START || id === END ? { draggable: false } : {};
    return {
      id,
      type: "card",
      position: { x, y },
      width,
      height,
      measured: { width, height },
      handles: NO_HANDLES,
      data,
      ...fixed,
    };
  });
}
