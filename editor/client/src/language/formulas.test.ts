import { expect, test } from "vitest";
import { parse, stringify } from "../json/codec";
import { FormulaError, parseFormula, printFormula } from "./formulas";

test.each([
  "{a} + {b} * 2",
  "({a} + {b}) * 2",
  "{a} - ({b} - {c})",
  "{a} / {b} / -2.50",
  "ROUND(SUM(EACH({invoice.lines}, {item.price} * {item.count})), 2)",
  'COUNT(FILTER({lines}, AND({item.amount} > 100, NOT(CONTAINS({item.name}, "tax")))))',
  'FILTER({lines}, OR(FIELD_TRUE({item.paid}), IN({item.kind}, ["a", "b"])))',
  'DEFAULT({note?}, "say ""no"" to {name}", TRUE, NULL)',
  'LOOKUP(TABLE("gold", 0.1, "2", {rate}), {tier}, 0)',
  "MAX([0, DAYS_BETWEEN({due}, NOW())])",
  "12345678901234567890123 + 1",
])("%s is read and written back the same", (text) => {
  expect(printFormula(parse(stringify(parseFormula(text))))).toBe(text);
});

test("spreadsheet habits are understood", () => {
  expect(parseFormula("=max(total; .5) * 7%")).toEqual({
    op: "multiply",
    args: [{ op: "max", args: [["{total}", 0.5]] }, 0.07],
  });
  expect(parseFormula("-total")).toEqual({ op: "subtract", args: [0, "{total}"] });
  expect(parseFormula("FILTER(lines, item.paid)")).toEqual({
    op: "filter",
    args: ["{lines}"],
    where: { predicate: "compare", left: "{item.paid}", op: "=", right: true },
  });
});

test.each(["1 +", "SUM(1", "(1", '"open', "1 2", "1 ^ 2", "EACH(list)", "a > 1", "SUM([a = 1])"])(
  "%s is unfinished",
  (text) => {
    expect(() => parseFormula(text)).toThrow(FormulaError);
  },
);
