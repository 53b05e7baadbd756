// JSON Schemas, as far as forms and field lists show them.
import { referredSchema } from "../document/references";
import { asList, asNumber, asObject, asText, entriesOf, isObject, objectFrom, own } from "../json/values";
import type { Json, JsonObject, Maybe } from "../json/values";

const DEEPEST = 8;

/** What a schema stands for, through references and "or nothing". */
export function followed(written: Maybe, schemas: JsonObject, depth = 0): JsonObject {
  const schema = asObject(written);
  const options = asList(schema.anyOf).filter((option) => asObject(option).type !== "null");
  if (depth === DEEPEST) return schema;
  if (options.length === 1) return followed(options[0], schemas, depth + 1);
  return schema.$ref ? followed(own(schemas, referredSchema(schema)), schemas, depth + 1) : schema;
}

export function typeOf(schema: JsonObject): string {
  if (schema.format === "file") return "file";
  if (Array.isArray(schema.enum)) return "choice";
  const types = [schema.type].flat().filter((type) => type && type !== "null");
  if (types.length === 1)
    return types[0] === "string" && schema.format === "date" ? "date" : asText(types[0]);
  return schema.properties ? "object" : "";
}

/** A made-up value, for where no test has given a real one. */
export function exampleOf(written: Maybe, schemas: JsonObject, depth = 0): Json {
  const schema = followed(written, schemas);
  const given = asList(schema.examples)[0] ?? schema.default ?? schema.const ?? asList(schema.enum)[0];
  if (given !== undefined) return given;
  const inner = (part: Maybe) => (depth < DEEPEST ? exampleOf(part, schemas, depth + 1) : null);
  switch (typeOf(schema)) {
    case "object":
      return objectFrom(entriesOf(schema.properties).map(([name, part]) => [name, inner(part)]));
    case "array":
      return [inner(schema.items), inner(schema.items)];
    case "number":
    case "integer":
      return schema.maximum === 1 && schema.type === "number"
        ? 0.9
        : (asNumber(schema.maximum) ?? Math.max(10, asNumber(schema.minimum) ?? 0));
    case "boolean":
      return true;
    case "date":
      return "2026-01-31";
    case "file":
      return { name: "document.pdf" };
    default:
      return "Example";
  }
}

/** The least that a form of this schema holds before anything is typed. */
export function blankOf(written: Maybe, schemas: JsonObject): Json {
  const schema = followed(written, schemas);
  const blanks: JsonObject = { object: {}, file: {}, array: [], number: 0, integer: 0, boolean: false };
  return asList(schema.enum)[0] ?? own(blanks, typeOf(schema)) ?? "";
}

function schemaOfAll(samples: Json[]): JsonObject {
  const present = samples.filter((sample) => sample !== null);
  const all = (fits: (sample: Json) => boolean) => present.length > 0 && present.every(fits);
  const typed = (type: string) => ({ type: present.length < samples.length ? [type, "null"] : type });
  if (all(isObject)) {
    const names = [...new Set(present.flatMap((sample) => entriesOf(sample).map(([name]) => name)))];
    const valuesOf = (name: string) =>
      present.map((sample) => own(asObject(sample), name)).filter((one) => one !== undefined);
    return {
      ...typed("object"),
      properties: objectFrom(names.map((name) => [name, schemaOfAll(valuesOf(name))])),
      required: names.filter((name) => valuesOf(name).length === present.length),
    };
  }
  if (all(Array.isArray)) return { ...typed("array"), items: schemaOfAll(present.flat()) };
  if (all((sample) => /^\d{4}-\d\d-\d\d$/.test(asText(sample))))
    return { ...typed("string"), format: "date" };
  if (all((sample) => typeof sample === "string")) return typed("string");
  if (all((sample) => typeof sample === "boolean")) return typed("boolean");
  return all((sample) => asNumber(sample) !== undefined) ? typed("number") : {};
}

export const schemaOf = (sample: Json) => schemaOfAll([sample]);
