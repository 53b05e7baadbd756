import { asObject, isObject, own, withField } from "./values";
import type { JsonObject, Maybe } from "./values";

export const pointerStep = (key: string | number) =>
  `/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`;

const keysIn = (pointer: string) =>
  pointer
    .split("/")
    .slice(1)
    .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));

export const isWithin = (pointer: string, outer: string) => `${pointer}/`.startsWith(`${outer}/`);
export const parentOf = (pointer: string) => pointer.slice(0, Math.max(pointer.lastIndexOf("/"), 0));

function member(container: Maybe, key: string): Maybe {
  if (Array.isArray(container)) return /^\d+$/.test(key) ? container[Number(key)] : undefined;
  return isObject(container) ? own(container, key) : undefined;
}

export const valueAt = (root: Maybe, pointer: string): Maybe => keysIn(pointer).reduce(member, root);

/** By the language's dotted path. */
export const valueAtPath = (root: Maybe, path: string): Maybe => path.split(".").reduce(member, root);

/** A copy that shares all that did not change. `undefined` removes the field or the list's item. */
export function withValueAt(root: JsonObject, pointer: string, value: Maybe): JsonObject {
  function replace(container: Maybe, [key, ...deeper]: string[]): Maybe {
    if (key === undefined) return value;
    const changed = replace(member(container, key), deeper);
    if (!Array.isArray(container) || !/^\d+$/.test(key)) return withField(asObject(container), key, changed);
    return container.toSpliced(Number(key), 1, ...(changed === undefined ? [] : [changed]));
  }
  return asObject(replace(root, keysIn(pointer)));
}
