import type { Maybe } from "../json/values";

const NAME = String.raw`[\p{L}\p{M}\p{N}_.$]+`;
export const PLACEHOLDER = new RegExp(String.raw`\{(${NAME})(\??)\}`, "gu");
const WHOLE_PLACEHOLDER = new RegExp(String.raw`^\{(${NAME})\}$`, "u");

/** The path, if the value is one placeholder and nothing else. */
export const pathIn = (value: Maybe) =>
  typeof value === "string" ? WHOLE_PLACEHOLDER.exec(value)?.[1] : undefined;

/** What is left of typed words as a name that a placeholder can hold. */
export const nameFrom = (words: string) => words.trim().replace(/[^\p{L}\p{M}\p{N}_]+/gu, "_");

export const isConfidence = (path: string) =>
  /\$answers\.(confidence\.|min_confidence$)|\.confidence$/.test(path);

export function pathInWords(path: string): string {
  return path
    .replace(/\$answers\.confidence\.([^.]+)$/, ".$1.confidence")
    .replace(/\$answers\.min_confidence$/, ".lowest confidence")
    .replace(/\$answers\b/, ".details")
    .replace(/\$verify\b/, ".double-check")
    .replace(/^\$run\b/, "run")
    .replace(/\.(\d+)(?=\.|$)/g, (_, index) => `.item ${Number(index) + 1}`)
    .replaceAll(".", " › ");
}

export const textInWords = (text: string) => text.replace(PLACEHOLDER, (_, path) => `‹${pathInWords(path)}›`);

/** The pointer of the node that an event's execution path belongs to. */
export const nodePointer = (executionPath: string) =>
  executionPath.replace(/\/(items|iterations)\/\d+(?=\/|$)|\/turns\/\d+(\/calls\/\d+)?$/g, "");
