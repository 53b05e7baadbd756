import { expect, test } from "vitest";
import { schemaFromSample } from "./samples";

const INVOICE = {
  type: "object",
  properties: {
    supplier: { type: "string" },
    due_date: { type: "string", format: "date" },
    total: { type: "number" },
  },
  required: ["supplier", "due_date", "total"],
};

test.each([
  "Supplier: Ash, Oak & Co\nDue date: 2026-03-01\nTotal: 12.50",
  "Supplier\tDue date\tTotal\nAsh\t2026-03-01\t12.50",
  'Supplier,Due date,Total\n"Ash, Oak",2026-03-01,12',
  '{"supplier": "Ash", "due_date": "2026-03-01", "total": 12}',
])("fields are found in %j", (sample) => {
  expect(schemaFromSample(sample)).toEqual(INVOICE);
});

test("a field that some items lack may be left out", () => {
  expect(schemaFromSample('[{"a": 1, "b": null}, {"a": null}]').items).toEqual({
    type: "object",
    properties: { a: { type: ["number", "null"] }, b: {} },
    required: ["a"],
  });
});
