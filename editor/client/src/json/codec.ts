import { ExactNumber, NUMBER, entriesOf, isObject, numberFrom, objectFrom } from "./values";
import type { Json, Maybe } from "./values";

const TOKEN = new RegExp(`"[^"\\\\]*(?:\\\\.[^"\\\\]*)*"|${NUMBER.source}|true|false|null|[[\\]{}]`, "g");

/** Throws a SyntaxError, as `JSON.parse` does. */
export function parse(text: string): Json {
  // The browser finds the mistakes, so what follows can trust the text.
  JSON.parse(text);
  const tokens = text.match(TOKEN)!;
  let next = 0;

  function until<T>(end: string, member: () => T): T[] {
    const members: T[] = [];
    while (tokens[next] !== end) members.push(member());
    next++;
    return members;
  }

  function value(): Json {
    const token = tokens[next++]!;
    if (token === "[") return until("]", value);
    if (token === "{") return objectFrom(until("}", () => [value() as string, value()] as const));
    return /^[-\d]/.test(token) ? (numberFrom(token) ?? new ExactNumber(token)) : JSON.parse(token);
  }

  return value();
}

export function stringify(value: Maybe, indent = "", margin = ""): string {
  if (value instanceof ExactNumber) return value.text;
  if (!Array.isArray(value) && !isObject(value)) return JSON.stringify(value ?? null);
  const inner = margin + indent;
  const colon = indent ? ": " : ":";
  const members = Array.isArray(value)
    ? value.map((member) => stringify(member, indent, inner))
    : entriesOf(value).map(([key, member]) => JSON.stringify(key) + colon + stringify(member, indent, inner));
  const [open, close] = Array.isArray(value) ? "[]" : "{}";
  if (!indent || !members.length) return `${open}${members.join(",")}${close}`;
  return `${open}\n${inner}${members.join(`,\n${inner}`)}\n${margin}${close}`;
}

export const copyOf = <T extends Json>(value: T) => parse(stringify(value)) as T;
export const same = (one: Maybe, other: Maybe) => one === other || stringify(one) === stringify(other);
