// Made from docs/workflow.schema.json by `npm run generate`.

export type Language = Document;
export type Node =
  | Chain
  | If
  | Try
  | JudgedRoute
  | ValueRoute
  | Map
  | Parallel
  | Loop
  | Workflow
  | Agent
  | Decide
  | Extract
  | Report
  | ProseArtifact
  | Judge
  | Pick
  | Sift
  | ToolCall
  | ExecutorCall
  | ShellCall
  | FileArtifact
  | Code
  | Set
  | Compute
  | Wait
  | Stop
  | Escalate;
export type Predicate =
  | FieldEquals
  | FieldTrue
  | In
  | CountGte
  | Gte
  | Lt
  | Empty
  | NoNewItems
  | FieldType
  | Not
  | QuoteMissing
  | Ask
  | All
  | Any
  | Compare;

export interface Document {
  $schema?: string;
  v: 2;
  name: string;
  schemas: {
    [k: string]: {
      [k: string]: unknown;
    };
  };
  input?: Input;
  output: Output;
  root: Node;
}
export interface Input {
  schemaId: string;
}
export interface Output {
  schemaId: string;
  path?: string;
}
export interface Chain {
  metadata?: {
    [k: string]: unknown;
  };
  node: "chain";
  /**
   * @minItems 1
   */
  steps: Node[];
}
export interface If {
  metadata?: {
    [k: string]: unknown;
  };
  label: string;
  node: "if";
  when: Predicate;
  then: Node;
  else?: Node;
}
export interface FieldEquals {
  predicate: "field_equals";
  path: string;
  value: string | boolean | number | null;
}
export interface FieldTrue {
  predicate: "field_true";
  path: string;
}
export interface In {
  predicate: "in";
  path: string;
  /**
   * @minItems 1
   */
  values: (string | boolean | number)[];
}
export interface CountGte {
  predicate: "count_gte";
  path: string;
  n: number;
}
export interface Gte {
  predicate: "gte";
  path: string;
  n: number;
}
export interface Lt {
  predicate: "lt";
  path: string;
  n: number;
}
export interface Empty {
  predicate: "empty";
  path: string;
}
export interface NoNewItems {
  predicate: "no_new_items";
  key: string;
}
export interface FieldType {
  predicate: "field_type";
  path: string;
  type: "number" | "string" | "boolean" | "array" | "object" | "null";
}
export interface Not {
  predicate: "not";
  of: Predicate;
}
export interface QuoteMissing {
  predicate: "quote_missing";
  path: string;
  /**
   * @minItems 1
   */
  pages: string[];
  field?: string;
}
export interface Ask {
  provider?: string;
  model?: string;
  evidence?: "off" | "if_supported" | "required";
  timeoutMs?: number;
  predicate: "ask";
  instructions: string;
  state?: {
    [k: string]: unknown;
  };
  criteria?: AskCriteria;
  gte?: number;
}
export interface AskCriteria {
  true?: string;
  false?: string;
}
export interface All {
  predicate: "all";
  /**
   * @minItems 1
   */
  of: Predicate[];
}
export interface Any {
  predicate: "any";
  /**
   * @minItems 1
   */
  of: Predicate[];
}
export interface Compare {
  predicate: "compare";
  left: unknown;
  op: "=" | "!=" | "<" | "<=" | ">" | ">=" | "contains" | "starts_with";
  right: unknown;
}
export interface Try {
  metadata?: {
    [k: string]: unknown;
  };
  label: string;
  node: "try";
  body: Node;
  else: Node;
  as: string;
}
export interface JudgedRoute {
  metadata?: {
    [k: string]: unknown;
  };
  label: string;
  provider?: string;
  model?: string;
  evidence?: "off" | "if_supported" | "required";
  timeoutMs?: number;
  node: "route";
  state: {
    [k: string]: unknown;
  };
  instructions: string;
  branches: {
    [k: string]: JudgedBranch;
  };
  unsure?: Unsure;
  as?: string;
  requires?: string[];
}
export interface JudgedBranch {
  criteria?: string;
  body: Node;
}
export interface Unsure {
  branch: string;
  gte: number;
}
export interface ValueRoute {
  metadata?: {
    [k: string]: unknown;
  };
  label: string;
  node: "route";
  valuePath: string;
  branches: {
    [k: string]: ValueBranch;
  };
  otherwise?: string;
  as?: string;
  requires?: string[];
}
export interface ValueBranch {
  body: Node;
}
export interface Map {
  metadata?: {
    [k: string]: unknown;
  };
  label: string;
  node: "map";
  itemsPath: string;
  body: Node;
  as: string;
  resultPath?: string;
  maxConcurrency?: number;
  onItemFailure?: "stop" | "collect";
  failedAs?: string;
}
export interface Parallel {
  metadata?: {
    [k: string]: unknown;
  };
  label: string;
  node: "parallel";
  /**
   * @minItems 2
   */
  branches: Node[];
}
export interface Loop {
  metadata?: {
    [k: string]: unknown;
  };
  label: string;
  node: "loop";
  body: Node;
  until: Predicate;
  maxIters: number;
  expect_iters?: number;
}
export interface Workflow {
  metadata?: {
    [k: string]: unknown;
  };
  label: string;
  node: "workflow";
  workflow: Document;
  input: {
    [k: string]: unknown;
  };
  out: string;
  as: string;
}
export interface Agent {
  metadata?: {
    [k: string]: unknown;
  };
  label: string;
  instructions: string;
  state?: {
    [k: string]: unknown;
  };
  as?: string;
  sopSection?: string | string[];
  tools?: string[];
  effort?: "minimal" | "low" | "medium" | "high";
  thinking?: "low" | "medium" | "high";
  requires?: string[];
  out: string;
  tier?: "fast" | "default" | "strong";
  verify?: Verify;
  node: "agent";
  budget_usd?: number;
  max_turns?: number;
  context?: "fresh" | "fork";
  budget?: unknown;
}
export interface Verify {
  out: string;
  state?: {
    [k: string]: unknown;
  };
  maxDrives?: number;
  override?: Override;
}
export interface Override {
  below?: number;
}
export interface Decide {
  metadata?: {
    [k: string]: unknown;
  };
  label: string;
  instructions: string;
  state?: {
    [k: string]: unknown;
  };
  as?: string;
  sopSection?: string | string[];
  tools?: string[];
  effort?: "minimal" | "low" | "medium" | "high";
  thinking?: "low" | "medium" | "high";
  requires?: string[];
  out: string;
  tier?: "fast" | "default" | "strong";
  verify?: Verify;
  node: "decide";
  samples?: unknown;
  voteField?: unknown;
}
export interface Extract {
  metadata?: {
    [k: string]: unknown;
  };
  label: string;
  instructions: string;
  state?: {
    [k: string]: unknown;
  };
  as?: string;
  sopSection?: string | string[];
  tools?: string[];
  effort?: "minimal" | "low" | "medium" | "high";
  thinking?: "low" | "medium" | "high";
  requires?: string[];
  out: string;
  tier?: "fast" | "default" | "strong";
  verify?: Verify;
  node: "extract";
}
export interface Report {
  metadata?: {
    [k: string]: unknown;
  };
  label: string;
  instructions: string;
  state?: {
    [k: string]: unknown;
  };
  as?: string;
  sopSection?: string | string[];
  tools?: string[];
  effort?: "minimal" | "low" | "medium" | "high";
  thinking?: "low" | "medium" | "high";
  requires?: string[];
  node: "report";
}
export interface ProseArtifact {
  metadata?: {
    [k: string]: unknown;
  };
  label: string;
  instructions: string;
  state?: {
    [k: string]: unknown;
  };
  as?: string;
  sopSection?: string | string[];
  tools?: string[];
  effort?: "minimal" | "low" | "medium" | "high";
  thinking?: "low" | "medium" | "high";
  requires?: string[];
  node: "artifact";
  type: "markdown" | "report";
}
export interface Judge {
  metadata?: {
    [k: string]: unknown;
  };
  label: string;
  provider?: string;
  model?: string;
  evidence?: "off" | "if_supported" | "required";
  timeoutMs?: number;
  node: "judge";
  state: {
    [k: string]: unknown;
  };
  out: string;
  as: string;
  requires?: string[];
}
export interface Pick {
  metadata?: {
    [k: string]: unknown;
  };
  label: string;
  provider?: string;
  model?: string;
  evidence?: "off" | "if_supported" | "required";
  timeoutMs?: number;
  node: "pick";
  itemsPath: string;
  describe: string;
  instructions: string;
  as: string;
  state?: {
    [k: string]: unknown;
  };
  allowNone?: boolean;
  requires?: string[];
}
export interface Sift {
  metadata?: {
    [k: string]: unknown;
  };
  label: string;
  provider?: string;
  model?: string;
  evidence?: "off" | "if_supported" | "required";
  timeoutMs?: number;
  node: "sift";
  itemsPath: string;
  out: string;
  as: string;
  describe?: string;
  state?: {
    [k: string]: unknown;
  };
  keep?: Keep;
  requires?: string[];
}
export interface Keep {
  path: string;
  gte?: number;
}
export interface ToolCall {
  metadata?: {
    [k: string]: unknown;
  };
  label: string;
  node: "call";
  as: string;
  deadline_s: number;
  retry?: Retry;
  poll?: Poll;
  where?: "sandbox";
  requires?: string[];
  via: "tool";
  tool: string;
  args?: {
    [k: string]: unknown;
  };
  out: string;
}
export interface Retry {
  attempts: number;
  backoff_s?: number;
  on?: (
    | "timeout"
    | "exit"
    | "http_5xx"
    | "http_429"
    | "connection"
    | "effect_timeout"
    | "effect_exit"
    | "effect_transport"
    | "effect_not_granted"
    | "effect_produces_missing"
    | "effect_path_escape"
    | "effect_code_unsafe"
    | "effect_unknown_transport"
    | "output_invalid"
    | "state_invalid"
  )[];
}
export interface Poll {
  until: Predicate;
  fail_when?: Predicate;
  interval_s: number;
  deadline_s: number;
}
export interface ExecutorCall {
  metadata?: {
    [k: string]: unknown;
  };
  label: string;
  node: "call";
  as: string;
  deadline_s: number;
  retry?: Retry;
  poll?: Poll;
  where?: "sandbox";
  requires?: string[];
  via: "executor";
  code: string;
  input?: {
    [k: string]: unknown;
  };
  out: string;
}
export interface ShellCall {
  metadata?: {
    [k: string]: unknown;
  };
  label: string;
  node: "call";
  as: string;
  deadline_s: number;
  retry?: Retry;
  poll?: Poll;
  where?: "sandbox";
  requires?: string[];
  via: "shell";
  command: string;
  env?: {
    /**
     * This interface was referenced by `undefined`'s JSON-Schema definition
     * via the `patternProperty` "^[A-Z_][A-Z0-9_]*$".
     */
    [k: string]: string;
  };
  produces?: string[];
}
export interface FileArtifact {
  metadata?: {
    [k: string]: unknown;
  };
  label: string;
  node: "artifact";
  type: string;
  path: string;
  requires?: string[];
}
export interface Code {
  metadata?: {
    [k: string]: unknown;
  };
  label: string;
  node: "code";
  code: string;
  as?: string;
}
export interface Set {
  metadata?: {
    [k: string]: unknown;
  };
  label: string;
  node: "set";
  value: unknown;
  as: string;
}
export interface Compute {
  metadata?: {
    [k: string]: unknown;
  };
  label: string;
  node: "compute";
  formula: unknown;
  as: string;
}
export interface Wait {
  metadata?: {
    [k: string]: unknown;
  };
  label: string;
  node: "wait";
  timeout_s: number;
  key?: string;
  out?: string;
  as: string;
}
export interface Stop {
  metadata?: {
    [k: string]: unknown;
  };
  label: string;
  node: "stop";
  outcome: string;
  output?: unknown;
}
export interface Escalate {
  metadata?: {
    [k: string]: unknown;
  };
  label: string;
  node: "escalate";
  when?: Predicate;
  kind: string;
  stage: string;
  summary: string;
  review?: Review;
}
export interface Review {
  queue?: string;
  show?: string[];
  editable?: string[];
  check?: Predicate;
  form?: string;
  approvals?: number | string;
  priority?: number | string;
  due_s?: number | string;
  on_timeout?: ("wait" | "reject" | "approve") | MoveToQueue;
  on_reject?: "stop" | "continue";
  as?: string;
}
export interface MoveToQueue {
  queue: string;
}
