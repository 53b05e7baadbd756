// The language's own JSON Schema, from which the inspector's fields and most words come.
import { $defs } from "../../../../docs/workflow.schema.json";
import { asText } from "../json/values";
import type { Json, JsonObject } from "../json/values";

export interface Definition {
  $ref?: string;
  type?: string;
  title?: string;
  description?: string;
  const?: Json;
  default?: Json;
  enum?: string[];
  anyOf?: Definition[];
  oneOf?: Definition[];
  items?: Definition;
  properties?: Record<string, Definition>;
  required?: string[];
  minimum?: number;
  maximum?: number;
  "x-role"?: string;
}

export type Form = keyof typeof $defs;
export const DEFINITIONS = $defs as unknown as Record<Form, Definition>;

export const referenceOf = (field: Definition) => field.$ref?.split("/").at(-1) as Form | undefined;
export const fieldsOf = (form: Form) => Object.entries(DEFINITIONS[form].properties ?? {});

function formsBy(union: Form, tag: string): Map<string, Form> {
  const forms = DEFINITIONS[union].oneOf!.map((member) => referenceOf(member)!);
  return new Map(forms.map((form) => [asText(DEFINITIONS[form].properties![tag]!.const), form]));
}

const KINDS = formsBy("Node", "node");
const TRANSPORTS = formsByTransport();
export const PREDICATES = formsBy("Predicate", "predicate");

function formsByTransport() {
  const forms: Form[] = ["ToolCall", "ExecutorCall", "ShellCall"];
  return new Map(forms.map((form) => [asText(DEFINITIONS[form].properties!.via!.const), form]));
}

/** Which definition a node follows, if its kind is known. */
export function formOf(node: JsonObject): Form | undefined {
  switch (node.node) {
    case "call":
      return TRANSPORTS.get(asText(node.via));
    case "route":
      return "valuePath" in node ? "ValueRoute" : "JudgedRoute";
    case "artifact":
      return node.type === "markdown" || node.type === "report" ? "ProseArtifact" : "FileArtifact";
    default:
      return KINDS.get(asText(node.node));
  }
}

export const titleOf = (form: Form | undefined) => (form ? DEFINITIONS[form].title! : "Unknown step");
