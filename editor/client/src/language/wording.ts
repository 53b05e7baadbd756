// What a step does, in the line that its card shows.
import { stringify } from "../json/codec";
import { asList, asNumber, asObject, asText, entriesOf, isObject, keysOf } from "../json/values";
import type { JsonObject, Maybe } from "../json/values";
import { formOf } from "./definitions";
import { printFormula } from "./formulas";
import { PLACEHOLDER, isConfidence, pathIn, pathInWords, textInWords } from "./paths";

export const COMPARISON_WORDS: Record<string, string> = {
  "=": "is",
  "!=": "is not",
  "<": "is under",
  "<=": "is at most",
  ">": "is over",
  ">=": "is at least",
  contains: "contains",
  starts_with: "starts with",
};

export const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (share: number) => `${Number((share * 100).toPrecision(12))}%`;

export function valueInWords(value: Maybe): string {
  if (value === undefined) return "…";
  if (value === null) return "nothing";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "string")
    return pathIn(value) ? pathInWords(pathIn(value)!) : `“${textInWords(value)}”`;
  if (Array.isArray(value)) return `a list of ${value.length}`;
  return isObject(value) ? keysOf(value).join(", ") || "no fields" : stringify(value);
}

function formulaInWords(formula: Maybe): string {
  if (!isObject(formula) && !Array.isArray(formula)) return valueInWords(formula);
  return printFormula(formula).replace(PLACEHOLDER, "$1");
}

const named = (path: Maybe) => (asText(path) ? pathInWords(asText(path)) : "…");

function comparisonInWords(left: Maybe, op: string, right: Maybe): string {
  const share = asNumber(right);
  if (isConfidence(pathIn(left) ?? "") && share !== undefined) {
    return `confidence ${COMPARISON_WORDS[op]} ${percent(share)}`;
  }
  return `${formulaInWords(left)} ${COMPARISON_WORDS[op] ?? op} ${formulaInWords(right)}`;
}

export function conditionInWords(written: Maybe, nested = false): string {
  const condition = asObject(written);
  const subject = named(condition.path ?? condition.key);
  switch (condition.predicate) {
    case "compare":
      return comparisonInWords(condition.left, asText(condition.op), condition.right);
    case "gte":
    case "lt":
      return comparisonInWords(
        `{${asText(condition.path)}}`,
        condition.predicate === "lt" ? "<" : ">=",
        condition.n,
      );
    case "field_equals":
      return `${subject} is ${valueInWords(condition.value)}`;
    case "field_true":
      return `${subject} is yes`;
    case "in":
      return `${subject} is ${asList(condition.values).map(valueInWords).join(" or ")}`;
    case "count_gte":
      return `${subject} has at least ${valueInWords(condition.n)}`;
    case "empty":
      return `${subject} is empty`;
    case "no_new_items":
      return `${subject} has nothing new`;
    case "field_type":
      return `${subject} is of the kind ${asText(condition.type)}`;
    case "quote_missing":
      return `a quote in ${subject} is not in its sources`;
    case "ask":
      return `the judge says yes to “${asText(condition.instructions)}”`;
    case "not":
      return `not (${conditionInWords(condition.of)})`;
    case "all":
    case "any": {
      const parts = asList(condition.of).map((part) => conditionInWords(part, true));
      const text = parts.join(condition.predicate === "all" ? " and " : " or ");
      return nested && parts.length > 1 ? `(${text})` : text;
    }
    default:
      return "…";
  }
}

export const TIME_UNITS: [seconds: number, name: string][] = [
  [1, "second"],
  [60, "minute"],
  [3600, "hour"],
  [86400, "day"],
];

export const largestUnitOf = (seconds: number) =>
  TIME_UNITS.findLast(([length]) => seconds >= length && seconds % length === 0) ?? TIME_UNITS[0]!;

function durationInWords(seconds: number): string {
  const [length, name] = largestUnitOf(seconds);
  return counted(seconds / length, name);
}

export function stepInWords(node: JsonObject, schemas: JsonObject): string {
  const questions = () =>
    entriesOf(asObject(schemas[asText(node.out)]).properties)
      .map(([, question]) => asText(asObject(question).description))
      .join(" ");
  switch (formOf(node)) {
    case "If":
      return `if ${conditionInWords(node.when)}`;
    case "Loop":
      return `until ${conditionInWords(node.until)}, at most ${counted(asNumber(node.maxIters) ?? 0, "time")}`;
    case "Map":
      return `for each item of ${named(node.itemsPath)}`;
    case "Escalate":
      return node.when
        ? `a person decides if ${conditionInWords(node.when)}`
        : textInWords(asText(node.summary));
    case "ValueRoute":
      return `by ${named(node.valuePath)}`;
    case "ToolCall":
      return asText(node.tool) && `calls ${asText(node.tool)}`;
    case "Judge":
      return questions();
    case "Sift":
      return `from ${named(node.itemsPath)}: ${questions()}`;
    case "Pick":
      return `one of ${named(node.itemsPath)}`;
    case "Set":
      return `${named(node.as)} = ${valueInWords(node.value)}`;
    case "Compute":
      return `${named(node.as)} = ${formulaInWords(node.formula)}`;
    case "Wait": {
      const time = durationInWords(asNumber(node.timeout_s) ?? 0);
      return node.key ? `for the signal ${valueInWords(node.key)}, at most ${time}` : `for ${time}`;
    }
    case "Stop":
      return `ends as ${valueInWords(node.outcome)}`;
    case "Workflow":
      return `runs ${valueInWords(asObject(node.workflow).name)}`;
    case undefined:
      return `“${asText(node.node)}” is not a known kind of step`;
    default:
      return asText(node.instructions ?? node.command ?? node.path);
  }
}
