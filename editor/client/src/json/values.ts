// JSON that survives the browser. JavaScript would round long integers and move keys such as "2"
// to the front of their object, so such numbers keep their text and such objects their order.

export class ExactNumber {
  constructor(readonly text: string) {}
}

const ORDER = Symbol("order");

export type Json = null | boolean | number | ExactNumber | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json | undefined;
  [ORDER]?: string[];
}
export type Maybe = Json | undefined;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && !!value && !Array.isArray(value) && !(value instanceof ExactNumber);
}

export const isNumber = (value: Maybe): value is number | ExactNumber =>
  typeof value === "number" || value instanceof ExactNumber;

// A draft may hold anything anywhere, so it is read through these.
const NO_FIELDS: JsonObject = {};
export const asObject = (value: Maybe): JsonObject => (isObject(value) ? value : NO_FIELDS);
export const asList = (value: Maybe): Json[] => (Array.isArray(value) ? value : []);
export const asText = (value: Maybe): string => (typeof value === "string" ? value : "");
export const asNumber = (value: Maybe): number | undefined =>
  isNumber(value) ? Number(numberText(value)) : undefined;

export const numberText = (value: number | ExactNumber) =>
  value instanceof ExactNumber ? value.text : String(value);

export const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/;
const ONLY_A_NUMBER = new RegExp(`^${NUMBER.source}$`);

export function numberFrom(text: string): number | ExactNumber | undefined {
  if (!ONLY_A_NUMBER.test(text)) return undefined;
  if (/[.eE]/.test(text) && !Number.isFinite(Number(text))) return undefined;
  return String(Number(text)) === text ? Number(text) : new ExactNumber(text);
}

export function entriesOf(value: Maybe): [string, Json][] {
  const object = asObject(value);
  const keys = object[ORDER] ? [...new Set([...object[ORDER], ...Object.keys(object)])] : Object.keys(object);
  return keys.flatMap((key) =>
    own(object, key) === undefined ? [] : [[key, object[key]] as [string, Json]],
  );
}

export const keysOf = (value: Maybe) => entriesOf(value).map(([key]) => key);

export const own = (object: JsonObject, key: string): Maybe =>
  Object.hasOwn(object, key) ? object[key] : undefined;

const movesToFront = (key: string) => /^\d+$/.test(key);

export function objectFrom(entries: (readonly [string, Maybe])[]): JsonObject {
  const object: JsonObject = Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  if (entries.some(([key]) => movesToFront(key))) object[ORDER] = entries.map(([key]) => key);
  return object;
}

/** A copy with that field changed, or left out for `undefined`. */
export function withField(object: JsonObject, key: string, value: Maybe): JsonObject {
  const copy = { ...object, [key]: value };
  if (value === undefined) delete copy[key];
  else if (movesToFront(key) && !Object.hasOwn(object, key)) copy[ORDER] = [...keysOf(object), key];
  return copy;
}

export const withKeyRenamed = (object: Maybe, from: string, to: string) =>
  objectFrom(entriesOf(object).map(([key, value]) => [key === from ? to : key, value]));

/** `stem`, or else the first of `stem_2`, `stem_3`… that is free. */
export function freeName(stem: string, taken: Iterable<string>, joint = "_"): string {
  const names = new Set(taken);
  const bare = stem.replace(new RegExp(`${joint}\\d+$`), "");
  let name = stem;
  for (let count = 2; names.has(name); count++) name = `${bare}${joint}${count}`;
  return name;
}
