// A pasted sample: JSON, rows from a spreadsheet, or lines of "name: value".
import { parse } from "../json/codec";
import { numberFrom, objectFrom } from "../json/values";
import type { Json, JsonObject } from "../json/values";
import { nameFrom } from "./paths";
import { schemaOf } from "./schemas";

function cell(text = ""): Json {
  const word = text.trim();
  if (/^(true|false|yes|no)$/i.test(word)) return /^[ty]/i.test(word);
  return numberFrom(word) ?? word;
}

const record = (pairs: (string | undefined)[][]) =>
  objectFrom(pairs.map(([name = "", value]) => [nameFrom(name).toLowerCase(), cell(value)]));

/** Throws if the text is none of those. */
export function schemaFromSample(text: string): JsonObject {
  if (/^\s*[[{]/.test(text)) return schemaOf(parse(text));
  const lines = text.split(/\r?\n/).filter((line) => line.trim());
  const pairs = lines.map((line) => /^([^:\t,;]+):(.*)$/.exec(line)?.slice(1));
  if (pairs.length && pairs.every((pair) => pair !== undefined)) return schemaOf(record(pairs));
  const separator = ["\t", ";", ","].find((one) => lines[0]?.includes(one));
  if (!separator || lines.length < 2) {
    throw new Error("Paste JSON, a heading row with a row under it, or lines such as “total: 12.50”.");
  }
  const notInQuotes = new RegExp(`${separator}(?=(?:[^"]*"[^"]*")*[^"]*$)`);
  const [names, ...rows] = lines.map((line) =>
    line.split(notInQuotes).map((one) => one.replace(/^"|"$/g, "")),
  );
  const records = rows.map((row) => record(names!.map((name, index) => [name, row[index]])));
  return schemaOf(records).items as JsonObject;
}
