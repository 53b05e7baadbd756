// Formulas as a spreadsheet would write them, to and from the language's trees.
import { stringify } from "../json/codec";
import { asList, asObject, asText, entriesOf, isObject, numberFrom, objectFrom } from "../json/values";
import type { Json, Maybe } from "../json/values";
import { PREDICATES, fieldsOf } from "./definitions";
import { PLACEHOLDER, pathIn } from "./paths";

export const FUNCTIONS: Record<string, [signature: string, meaning: string]> = {
  sum: ["list", "Adds up a list of numbers."],
  count: ["list", "How many items a list has."],
  min: ["list", "The lowest number in a list."],
  max: ["list", "The highest number in a list."],
  round: ["number, places", "Rounds, with halves away from zero."],
  abs: ["number", "A number without its sign."],
  each: ["list, formula", "A formula for every item, such as item.price * item.quantity."],
  filter: ["list, condition", "The items that meet a condition, such as item.amount > 100."],
  first: ["list", "The first item of a list."],
  flatten: ["list", "One list from a list of lists."],
  unique: ["list", "A list without its repeats."],
  join: ["list, separator", "One text from a list."],
  lower: ["text", "Text in lower case."],
  trim: ["text", "Text without spaces at its ends."],
  now: ["", "The date and time."],
  add_days: ["date, days", "A date so many days later."],
  days_between: ["from, to", "The days from one date to another."],
  lookup: ["table, key, fallback", "The entry of a group of fields that a key names."],
  table: ["key, value, …", "A table for LOOKUP, from keys and their values."],
  default: ["value, fallback", "The first value that is present."],
};

const SUMS = new Map([
  ["+", "add"],
  ["-", "subtract"],
]);
const PRODUCTS = new Map([
  ["*", "multiply"],
  ["/", "divide"],
]);
const COMPARISONS = ["=", "!=", "<>", "<", "<=", ">", ">="];
const COMBINATIONS = new Map([
  ["and", "all"],
  ["or", "any"],
]);
const keyFor = (table: Map<string, string>, value: Maybe) =>
  [...table].find((entry) => entry[1] === value)?.[0];
const operandsOf = (name: string) => fieldsOf(PREDICATES.get(name)!).filter(([key]) => key !== "predicate");
const call = (name: string, args: string[]) => `${name.toUpperCase()}(${args.join(", ")})`;

export function printFormula(formula: Maybe, binding = 0): string {
  if (formula === undefined) return "";
  if (typeof formula === "string") {
    return pathIn(formula.replace(/\?\}$/, "}")) ? formula : `"${formula.replaceAll('"', '""')}"`;
  }
  if (Array.isArray(formula)) return `[${formula.map((item) => printFormula(item)).join(", ")}]`;
  if (!isObject(formula))
    return typeof formula === "object" && formula ? formula.text : stringify(formula).toUpperCase();
  if (!("op" in formula))
    return call(
      "table",
      entriesOf(formula)
        .flat()
        .map((part) => printFormula(part)),
    );
  const args = asList(formula.args);
  const level = keyFor(SUMS, formula.op) ? 1 : 2;
  const sign = keyFor(SUMS, formula.op) ?? keyFor(PRODUCTS, formula.op);
  if (sign && args.length > 1) {
    const text = args.map((arg, index) => printFormula(arg, index ? level + 1 : level)).join(` ${sign} `);
    return level < binding ? `(${text})` : text;
  }
  const parts = [...args, ...(formula.formula === undefined ? [] : [formula.formula])].map((arg) =>
    printFormula(arg),
  );
  return call(asText(formula.op), formula.where ? [...parts, printCondition(formula.where)] : parts);
}

function printCondition(written: Maybe): string {
  const condition = asObject(written);
  if (condition.predicate === "not") return call("not", [printCondition(condition.of)]);
  const name = asText(condition.predicate);
  const op = asText(condition.op);
  if (name === "compare") {
    const sides = [printFormula(condition.left), printFormula(condition.right)];
    return COMPARISONS.includes(op) ? sides.join(` ${op} `) : call(op, sides);
  }
  const word = keyFor(COMBINATIONS, name);
  if (word) return call(word, asList(condition.of).map(printCondition));
  const operands = PREDICATES.has(name) ? operandsOf(name).filter(([key]) => key in condition) : [];
  return call(
    name,
    operands.map(([key, field]) =>
      field["x-role"] === "path" ? `{${asText(condition[key])}}` : printFormula(condition[key]),
    ),
  );
}

export class FormulaError extends Error {}

const TOKEN = new RegExp(
  String.raw`"(?:[^"]|"")*"|${PLACEHOLDER.source}|\d*\.?\d+(?:[eE][+-]?\d+)?%?|[\p{L}_$][\p{L}\p{M}\p{N}_.$]*|[<>!]=|<>|\S`,
  "gu",
);
const CONSTANTS = new Map<string, Json>([
  ["true", true],
  ["false", false],
  ["null", null],
]);

function literalNumber(token: string): Json {
  const digits = token
    .replace("%", "")
    .replace(/^0*(?=\d)/, "")
    .replace(/^\./, "0.");
  const number = numberFrom(token.endsWith("%") ? String(Number(`${digits}e-2`)) : digits);
  if (number === undefined) throw new FormulaError(`${token} is not a number that can be used.`);
  return number;
}

function asCondition(value: Json): Json {
  const isCondition = isObject(value) && value.predicate;
  return isCondition ? value : { predicate: "compare", left: value, op: "=", right: true };
}

/** The language would take a condition in any other place for a group of fields. */
function withoutStrayConditions(formula: Json): Json {
  if (asObject(formula).predicate)
    throw new FormulaError("A comparison belongs in FILTER, or in an “If” step.");
  const parts = Array.isArray(formula)
    ? formula
    : entriesOf(formula).flatMap(([key, part]) => (key === "where" ? [] : [part]));
  parts.forEach(withoutStrayConditions);
  return formula;
}

function applied(name: string, args: Json[]): Json {
  if (name === "table") {
    if (args.length % 2) throw new FormulaError("Each key of a TABLE needs its value.");
    return objectFrom(
      args.flatMap((key, index) =>
        index % 2 ? [] : [[asText(key) || stringify(key), args[index + 1]] as const],
      ),
    );
  }
  if (name === "filter" || name === "each") {
    const [list, second] = args;
    if (args.length !== 2) throw new FormulaError(`Write it as ${call(name, [FUNCTIONS[name]![0]])}.`);
    return {
      op: name,
      args: [list!],
      ...(name === "each" ? { formula: second } : { where: asCondition(second!) }),
    };
  }
  if (COMBINATIONS.has(name)) return { predicate: COMBINATIONS.get(name), of: args.map(asCondition) };
  if (name === "not") return { predicate: name, of: asCondition(args[0] ?? null) };
  if (name === "contains" || name === "starts_with") {
    return { predicate: "compare", left: args[0], op: name, right: args[1] };
  }
  if (PREDICATES.has(name)) {
    const operands = operandsOf(name).map(
      ([key, field], index) => [key, field["x-role"] === "path" ? pathIn(args[index]) : args[index]] as const,
    );
    return objectFrom([["predicate", name], ...operands]);
  }
  // A spreadsheet takes SUM(a, b), where the language takes one list.
  const spread = ["sum", "min", "max"].includes(name) && args.length > 1;
  return { op: name, args: spread ? [args] : args };
}

/** Reads only the notation. Whether the formula makes sense is for the server's checker to say. */
export function parseFormula(text: string): Json {
  const tokens =
    text
      .replace(/^\s*=/, "")
      .replace(/[“”]/g, (quote) => (text.includes('"') ? quote : '"'))
      .match(TOKEN) ?? [];
  let next = 0;
  const peek = () => tokens[next] ?? "";
  const skip = (token: string) => peek() === token && ++next > 0;

  function listUntil(end: string): Json[] {
    const items: Json[] = [];
    while (!skip(end)) {
      if (items.length && !skip(",") && !skip(";")) throw new FormulaError(`A comma or “${end}” is missing.`);
      items.push(comparison());
    }
    return items;
  }

  function operand(): Json {
    const token = tokens[next++];
    if (token === undefined) throw new FormulaError("The formula is not finished.");
    if (token === "[") return listUntil("]");
    if (token === "(") {
      const inner = comparison();
      if (!skip(")")) throw new FormulaError("A closing bracket is missing.");
      return inner;
    }
    if (token === "-") {
      const inner = operand();
      return numberFrom(`-${stringify(inner)}`) ?? { op: "subtract", args: [0, inner] };
    }
    if (token === '"') throw new FormulaError("A closing quotation mark is missing.");
    if (token.startsWith('"')) return token.slice(1, -1).replaceAll('""', '"');
    if (/^\{./.test(token)) return token;
    if (/^\.?\d/.test(token)) return literalNumber(token);
    if (!/^[\p{L}_$]/u.test(token)) throw new FormulaError(`“${token}” does not belong here.`);
    const word = token.toLowerCase();
    if (skip("(")) return applied(word, listUntil(")"));
    return CONSTANTS.has(word) ? CONSTANTS.get(word)! : `{${token}}`;
  }

  function series(signs: Map<string, string>, part: () => Json): Json {
    let left = part();
    while (signs.has(peek())) left = { op: signs.get(tokens[next++]!), args: [left, part()] };
    return left;
  }

  const sum = () => series(SUMS, () => series(PRODUCTS, operand));

  function comparison(): Json {
    const left = sum();
    if (!COMPARISONS.includes(peek())) return left;
    return { predicate: "compare", left, op: tokens[next++]!.replace("<>", "!="), right: sum() };
  }

  const formula = comparison();
  if (peek()) throw new FormulaError(`An operator is missing before “${peek()}”.`);
  return withoutStrayConditions(formula);
}
