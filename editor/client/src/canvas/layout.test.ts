import { expect, test } from "vitest";
import { outlineOf } from "../document/outline";
import { parse } from "../json/codec";
import { withValueAt } from "../json/pointer";
import { asObject } from "../json/values";
import { cardsOf } from "./cards";
import { layOut } from "./layout";
import type { Box } from "./layout";

const FILES = import.meta.glob<string>("../../../../agentrun_web/examples/*.json", {
  query: "?raw",
  import: "default",
  eager: true,
});
const example = (slug: string) => asObject(parse(FILES[`../../../../agentrun_web/examples/${slug}.json`]!));
const overlap = (one: Box, other: Box) =>
  one.x < other.x + other.width &&
  other.x < one.x + one.width &&
  one.y < other.y + other.height &&
  other.y < one.y + one.height;

test.each(["support", "research", "refunds", "invoice", "customer-check"])(
  "nothing in %s covers anything else",
  (slug) => {
    const outline = outlineOf(example(slug));
    const { cards, slots, bounds } = layOut(outline, () => false);
    const boxes = [
      ...cards.values(),
      ...slots.map(({ x, y }) => ({ x: x - 12, y: y - 12, width: 24, height: 24 })),
    ];
    expect(cards.size).toBe(outline.steps.length + 2);
    expect(slots.length).toBe(outline.steps.length + outline.lanes.size);
    for (const box of boxes) {
      expect(boxes.filter((other) => overlap(box, other))).toEqual([box]);
      expect(overlap(box, bounds)).toBe(true);
    }
  },
);

test("a document of nonsense is still drawn", () => {
  const steps = [
    5,
    null,
    { node: "if", then: "x" },
    { node: "route", branches: 3 },
    { node: "chain" },
    { node: "teleport" },
  ];
  const document = { root: { node: "chain", steps }, schemas: [] };
  expect(
    cardsOf(
      document,
      layOut(outlineOf(document), () => false),
      new Set(),
      [],
    ),
  ).toHaveLength(9);
});

test("an edit makes a new card for its own step only", () => {
  const before = example("support");
  const after = withValueAt(before, "/root/steps/3/when/of/1/right", 0.9);
  const draw = (document: typeof before, former: ReturnType<typeof cardsOf>) =>
    cardsOf(
      document,
      layOut(outlineOf(document), () => false),
      new Set(),
      former,
    );
  const cards = draw(before, []);
  const fresh = draw(after, cards).filter((card) => !cards.includes(card));
  expect(fresh.map(({ data }) => data.summary)).toEqual([
    "if check › answered is “yes” and confidence is at least 90%",
  ]);
});
