// What the palette offers. The types come from the language, so a change to it is noticed here.
import type { Fragment } from "../document/fragments";
import { asText, objectFrom } from "../json/values";
import type { JsonObject } from "../json/values";
import { DEFINITIONS, formOf } from "../language/definitions";
import type { Form } from "../language/definitions";
import { nameFrom } from "../language/paths";
import type { Node, Predicate } from "../language/types";
import type { Tool } from "./store";

export interface Offer {
  form: Form;
  title: string;
  description: string;
  group: string;
  /** Other words that people search for it by. */
  also: string;
  fragment: Fragment;
}

export const NEW_CONDITION = { predicate: "compare", left: "", op: "=", right: "" } satisfies Predicate;
export const NEW_QUESTIONS = {
  type: "object",
  properties: { answer: { type: "boolean", description: "" } },
  required: ["answer"],
};
export const NEW_FIELDS = { type: "object", properties: {} };

const asJson = (node: Node) => node as unknown as JsonObject;
const empty = (): Node => ({ node: "chain", steps: [] });
const twoWays = { first: { body: empty() }, second: { body: empty() } };
const instructions = "";
const label = "";

const KINDS: [group: string, node: Node, also: string, schema?: JsonObject][] = [
  [
    "People and tools",
    { node: "escalate", label, kind: "review", stage: "review", summary: "" },
    "review approve escalate human",
  ],
  [
    "People and tools",
    { node: "call", via: "tool", label, tool: "", out: "result", as: "result", deadline_s: 30 },
    "call http api search send",
    {},
  ],
  [
    "Models",
    { node: "agent", label, instructions, out: "answer", as: "answer" },
    "ai llm investigate",
    NEW_FIELDS,
  ],
  [
    "Models",
    { node: "judge", label, state: {}, out: "verdict", as: "verdict" },
    "jev classify question score",
    NEW_QUESTIONS,
  ],
  [
    "Models",
    { node: "extract", label, instructions, out: "fields", as: "fields" },
    "read parse document",
    NEW_FIELDS,
  ],
  ["Models", { node: "decide", label, instructions, out: "decision", as: "decision" }, "plan", NEW_FIELDS],
  ["Models", { node: "report", label, instructions, as: "report" }, "summary markdown"],
  [
    "Models",
    { node: "pick", label, itemsPath: "", describe: "{item}", instructions, as: "picked" },
    "choose best",
  ],
  [
    "Models",
    { node: "sift", label, itemsPath: "", out: "kept", as: "kept", keep: { path: "answer" } },
    "filter sift screen",
    NEW_QUESTIONS,
  ],
  ["Flow", { node: "if", label, when: NEW_CONDITION, then: empty() }, "condition else threshold branch"],
  ["Flow", { node: "map", label, itemsPath: "", as: "results", body: empty() }, "map loop list every"],
  ["Flow", { node: "loop", label, until: NEW_CONDITION, maxIters: 3, body: empty() }, "loop until while"],
  ["Flow", { node: "route", label, valuePath: "", branches: twoWays }, "route switch branch"],
  [
    "Flow",
    { node: "route", label, state: {}, instructions, branches: twoWays },
    "route classify triage branch",
  ],
  ["Flow", { node: "parallel", label, branches: [empty(), empty()] }, "parallel"],
  ["Flow", { node: "try", label, as: "failure", body: empty(), else: empty() }, "try catch error"],
  ["Flow", { node: "wait", label, timeout_s: 60, as: "signal" }, "delay sleep signal"],
  ["Flow", { node: "stop", label, outcome: "done" }, "stop end return"],
  ["Values", { node: "set", label, value: "", as: "value" }, "variable assign constant"],
  ["Values", { node: "compute", label, formula: "", as: "total" }, "formula sum compute"],
  [
    "For programmers",
    { node: "code", label, code: "(state) => {\n  return null;\n}", as: "result" },
    "code function",
  ],
  [
    "For programmers",
    { node: "call", via: "executor", label, code: "return {};", out: "result", as: "result", deadline_s: 30 },
    "executor",
    {},
  ],
];

export const OFFERS: Offer[] = KINDS.map(([group, typed, also, schema]) => {
  const node = asJson(typed);
  const form = formOf(node)!;
  const { title = "", description = "" } = DEFINITIONS[form];
  const schemas = objectFrom([[asText(node.out), schema]]);
  return { form, title, description, group, also, fragment: { steps: [{ ...node, label: title }], schemas } };
});

export const WRAPPERS = OFFERS.filter(({ form }) => ["If", "Map", "Loop", "Try"].includes(form));

export function toolFragment(tool: Tool): Fragment {
  const name = nameFrom(tool.name);
  const words = tool.name.replace(/[_.-]+/g, " ");
  const step = {
    node: "call",
    via: "tool",
    label: words.charAt(0).toUpperCase() + words.slice(1),
    tool: tool.name,
    args: {},
    out: name,
    as: name,
    deadline_s: 30,
  };
  return { steps: [step], schemas: { [name]: tool.result } };
}

/** Checks the value named `key`, has an agent redo it once, and then asks a person. */
export function confidenceGate(key: string, schema: JsonObject, inputs: string[]): Fragment {
  const state = Object.fromEntries([...inputs, key].map((name) => [name, `{${name}}`]));
  const judge = (label: string): Node => ({ node: "judge", label, state, out: "check", as: "check" });
  const doubtful: Predicate = {
    predicate: "any",
    of: [
      { predicate: "compare", left: "{check.good}", op: "=", right: false },
      {
        predicate: "compare",
        left: "{check$answers.confidence.good}",
        op: "<",
        right: "{confidence_needed}",
      },
    ],
  };
  const retry: Node[] = [
    {
      node: "agent",
      label: "Try once more",
      instructions: `The judge was not convinced by the ${key}. Look into the case and give a better one.`,
      state,
      out: "retried",
      as: key,
    },
    judge("Check again"),
    {
      node: "escalate",
      label: "Ask a person",
      when: doubtful,
      kind: "low_confidence",
      stage: "check",
      summary: `The judge still doubts the ${key}.`,
      review: { editable: [key] },
    },
  ];
  const steps: Node[] = [
    { node: "set", label: "Confidence needed", value: 0.8, as: "confidence_needed" },
    judge(`Check the ${key}`),
    { node: "if", label: "Not sure enough", when: doubtful, then: { node: "chain", steps: retry } },
  ];
  const good = { type: "boolean", description: `Is the ${key} right and complete?` };
  const check = { type: "object", properties: { good }, required: ["good"] };
  return { steps: steps.map(asJson), schemas: { check, retried: schema } };
}
