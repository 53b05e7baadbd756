// Where a node names values and schemas. The language's schema says which fields do.
import { valueAt, withValueAt, pointerStep } from "../json/pointer";
import { asList, asObject, asText, entriesOf, isObject, keysOf, objectFrom, withField } from "../json/values";
import type { Json, JsonObject } from "../json/values";
import { PREDICATES, fieldsOf, formOf, referenceOf } from "../language/definitions";
import type { Definition, Form } from "../language/definitions";
import { PLACEHOLDER } from "../language/paths";
import { homeOf, outlineOf } from "./outline";
import type { Step } from "./outline";

type Rewrite = (name: string) => string;
export interface Rewrites {
  path?: Rewrite;
  key?: Rewrite;
  schema?: Rewrite;
}

function eachMember(value: Json, change: (member: Json, key: string) => Json): Json {
  if (Array.isArray(value)) {
    const changed = value.map((member) => change(member, ""));
    return changed.some((member, index) => member !== value[index]) ? changed : value;
  }
  if (!isObject(value)) return value;
  return entriesOf(value).reduce((object, [key, member]) => {
    const changed = change(member, key);
    return changed === member ? object : withField(object, key, changed);
  }, value);
}

function inTexts(value: Json, rewrite: Rewrite | undefined): Json {
  if (!rewrite) return value;
  return typeof value === "string" ? rewrite(value) : eachMember(value, (member) => inTexts(member, rewrite));
}

function inPlaceholders(value: Json, { path }: Rewrites): Json {
  if (!path) return value;
  const placeholder = (_: string, name: string, optional: string) => {
    const prefix = name.startsWith("state.") && path(name) === name ? "state." : "";
    return `{${prefix}${path(name.slice(prefix.length))}${optional}}`;
  };
  return inTexts(value, (text) => text.replace(PLACEHOLDER, placeholder));
}

function inFormula(formula: Json, rewrites: Rewrites): Json {
  if (typeof formula === "string") return inPlaceholders(formula, rewrites);
  return eachMember(formula, (part, key) => (key === "where" ? inCondition : inFormula)(part, rewrites));
}

function inCondition(condition: Json, rewrites: Rewrites): Json {
  return inFields(condition, PREDICATES.get(asText(asObject(condition).predicate)), rewrites);
}

function inField(value: Json, field: Definition, rewrites: Rewrites): Json {
  const form = referenceOf(field) ?? field.anyOf?.map(referenceOf).find(Boolean);
  // A poll's paths are those of the call's own result, and a child workflow has names of its own.
  if (form === "Node" || form === "Document" || form === "Poll") return value;
  if (form) return form === "Predicate" ? inCondition(value, rewrites) : inFields(value, form, rewrites);
  switch (field["x-role"]) {
    case "path":
    case "paths":
      return inTexts(value, rewrites.path);
    case "key":
      return inTexts(value, rewrites.key);
    case "schema":
    case "questions":
      return inTexts(value, rewrites.schema);
    case "formula":
      return inFormula(value, rewrites);
    case "template":
    case "value":
    case "values":
      return inPlaceholders(value, rewrites);
  }
  return field.items ? eachMember(value, (item) => inField(item, field.items!, rewrites)) : value;
}

function inFields(value: Json, form: Form | undefined, rewrites: Rewrites): Json {
  const fields = new Map(form && fieldsOf(form));
  return eachMember(value, (member, key) =>
    fields.has(key) ? inField(member, fields.get(key)!, rewrites) : member,
  );
}

/** Rewrites one node's own fields, or a document's input and output. */
export function rewrittenAt(
  document: JsonObject,
  pointer: string,
  form: Form | undefined,
  rewrites: Rewrites,
) {
  const before = valueAt(document, pointer)!;
  const after = inFields(before, form, rewrites);
  return after === before ? document : withValueAt(document, pointer, after);
}

/** Rewrites one whole document. Untouched steps stay the same objects. */
export function rewritten(document: JsonObject, home: string, rewrites: Rewrites): JsonObject {
  return stepsOf(document, home).reduce(
    (changed, step) => rewrittenAt(changed, step.pointer, step.form, rewrites),
    rewrittenAt(document, home, "Document", rewrites),
  );
}

export function namesIn(node: JsonObject, sort: keyof Rewrites, form = formOf(node)): string[] {
  const names: string[] = [];
  inFields(node, form, { [sort]: (name: string) => (names.push(name), name) });
  return names;
}

export const labelIsKey = (node: JsonObject) =>
  node.as === undefined && ["agent", "decide", "extract"].includes(asText(node.node));

export const keysWrittenBy = (node: JsonObject) =>
  labelIsKey(node) ? [asText(node.label)] : namesIn(node, "key");

export const stepsOf = (document: JsonObject, home: string): Step[] =>
  outlineOf(document).steps.filter((step) => step.home === home);

export function inputSchemaOf(document: JsonObject): JsonObject {
  return asObject(asObject(document.schemas)[asText(asObject(document.input).schemaId)]);
}

/** The top-level names in use, once for each step or input that writes one. */
export function keysInUse(document: JsonObject, home: string): string[] {
  const input = keysOf(inputSchemaOf(homeOf(document, home)).properties);
  return [...input, ...stepsOf(document, home).flatMap((step) => keysWrittenBy(step.node))];
}

/** Turns `from`, and whatever lies under it or in its sidecars, into `to`. */
export const movingPath = (from: string, to: string) => (path: string) =>
  path.startsWith(from) && /^($|[.$])/.test(path.slice(from.length)) ? to + path.slice(from.length) : path;

const REFERENCE = "#/definitions/";

export function withSchemaReferences(schema: Json, rewrite: Rewrite): Json {
  return eachMember(schema, (member, key) =>
    key === "$ref" && asText(member).startsWith(REFERENCE)
      ? REFERENCE + rewrite(asText(member).slice(REFERENCE.length))
      : withSchemaReferences(member, rewrite),
  );
}

export const referredSchema = (schema: JsonObject) => asText(schema.$ref).slice(REFERENCE.length);

/** Those schemas, with all that they refer to. */
export function schemasNeeded(schemas: JsonObject, ids: string[]): JsonObject {
  const needed = new Set(ids);
  for (const id of needed) withSchemaReferences(schemas[id] ?? null, (other) => (needed.add(other), other));
  return objectFrom(entriesOf(schemas).filter(([id]) => needed.has(id)));
}

/** Once for each use. */
export function schemasInUse(document: JsonObject, home: string): string[] {
  const ends = namesIn(homeOf(document, home), "schema", "Document");
  return [...ends, ...stepsOf(document, home).flatMap((step) => namesIn(step.node, "schema"))];
}

export const schemaPointer = (home: string, id: string) => `${home}/schemas${pointerStep(id)}`;

/** Drops the schemas that an edit left unused. Those that were unused before it stay. */
export function withoutOrphans(after: JsonObject, before: JsonObject, home = ""): JsonObject {
  const needed = (document: JsonObject) =>
    keysOf(schemasNeeded(asObject(homeOf(document, home).schemas), schemasInUse(document, home)));
  const formerly = needed(before);
  const schemas = asObject(homeOf(after, home).schemas);
  const spare = keysOf(schemas).filter((id) => !formerly.includes(id));
  const kept = schemasNeeded(schemas, [...needed(after), ...spare]);
  return keysOf(kept).length < keysOf(schemas).length ? withValueAt(after, `${home}/schemas`, kept) : after;
}

export const textsIn = (value: Json | undefined) => asList(value).map(asText);
