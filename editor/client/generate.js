// Writes the language's TypeScript types from its JSON Schema. With --check, only compares them.
import { readFileSync, writeFileSync } from "node:fs";
import { compile } from "json-schema-to-typescript";

const TARGET = "src/language/types.ts";

// Titles are for people and would become the types' names. A field with no type holds any JSON.
function forTypes(key, value) {
  if (["title", "description"].includes(key) && typeof value === "string") return undefined;
  return value?.["x-role"] && Object.keys(value).length === 1 ? { tsType: "unknown" } : value;
}
const { $defs } = JSON.parse(readFileSync("../../docs/workflow.schema.json", "utf8"), forTypes);
const types = await compile({ anyOf: [{ $ref: "#/$defs/Document" }], $defs }, "Language", {
  bannerComment: "// Made from docs/workflow.schema.json by `npm run generate`.",
  ignoreMinAndMaxItems: true,
  style: { printWidth: 110 },
});

if (!process.argv.includes("--check")) writeFileSync(TARGET, types);
else if (readFileSync(TARGET, "utf8") !== types) {
  console.error(`${TARGET} is out of date: run "npm run generate".`);
  process.exit(1);
}
