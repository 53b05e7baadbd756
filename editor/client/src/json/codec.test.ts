import { expect, test } from "vitest";
import { parse, stringify } from "./codec";
import { withValueAt } from "./pointer";
import { asObject } from "./values";

const AWKWARD = String.raw`{"b":12345678901234567890123,"2":1.0,"1":[-0.0,1e+300,"\"\\\n\u0000é"],"__proto__":{"x":null},"":true}`;

test("long integers, key order and odd keys come back as they were", () => {
  expect(stringify(parse(AWKWARD))).toBe(AWKWARD);
  expect(stringify(parse(stringify(parse(AWKWARD), "  ")))).toBe(AWKWARD);
});

test("an edit changes only its own place", () => {
  const edited = withValueAt(withValueAt(asObject(parse(AWKWARD)), "/__proto__/x", 1), "/0", "new");
  expect(stringify(edited)).toBe(AWKWARD.replace("null", "1").replace(/\}$/, ',"0":"new"}'));
});

test("text that is not JSON is refused", () => {
  expect(() => parse('{"a": 1,}')).toThrow(SyntaxError);
});
