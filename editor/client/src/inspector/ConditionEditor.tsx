// Conditions as rows. New rows are `compare`, which fails on a missing value and never skips a check.
import { SquareFunction } from "lucide-react";
import { useState } from "react";
import type { ReactNode } from "react";
import { NEW_CONDITION } from "../editing/offers";
import { asList, asNumber, asObject, asText, isObject, withField } from "../json/values";
import type { Json, JsonObject, Maybe } from "../json/values";
import { PREDICATES, fieldsOf, titleOf } from "../language/definitions";
import type { Form } from "../language/definitions";
import { isConfidence, pathIn } from "../language/paths";
import { blankOf, typeOf } from "../language/schemas";
import { COMPARISON_WORDS } from "../language/wording";
import { AddButton, IconButton, RemoveButton, Select } from "../ui/controls";
import type { Option } from "../ui/controls";
import { FormulaInput, OnSamples } from "./FormulaInput";
import { PathButton } from "./pickers";
import { ValueEditor } from "./ValueEditor";
import { useScope } from "./values";

interface Props {
  value: Maybe;
  onChange(value: Maybe): void;
  at: string;
  /** Renders the rest of a rarer condition's fields from the language's schema. */
  fields(form: Form, at: string, skipped: string[]): ReactNode;
}

const GROUPS: Option[] = [
  ["all", "All of these"],
  ["any", "Any of these"],
  ["none", "None of these"],
];
const NOT_ROWS = ["compare", "all", "any", "not"];
const TESTS: Option[] = [
  ...Object.entries(COMPARISON_WORDS),
  ...[...PREDICATES]
    .filter(([name]) => !NOT_ROWS.includes(name))
    .map(([name, form]): Option => [
      name,
      titleOf(form).toLowerCase() + (name === "gte" || name === "lt" ? " (no if missing)" : ""),
    ]),
];
const BLANK_OPERANDS: Record<string, JsonObject> = {
  field_equals: { value: "" },
  in: { values: [""] },
  count_gte: { n: 1 },
  gte: { n: 0 },
  lt: { n: 0 },
  field_type: { type: "string" },
  quote_missing: { pages: [] },
  ask: { instructions: "" },
};

const subjectField = (name: Maybe) => (name === "no_new_items" ? "key" : "path");

function withTest(row: JsonObject, test: string): JsonObject {
  const path =
    row.predicate === "compare" ? (pathIn(row.left) ?? "") : asText(row[subjectField(row.predicate)]);
  if (!(test in COMPARISON_WORDS)) {
    return {
      predicate: test,
      ...(test !== "ask" && { [subjectField(test)]: path }),
      ...BLANK_OPERANDS[test],
    };
  }
  if (row.predicate === "compare") return withField(row, "op", test);
  return { predicate: "compare", left: path && `{${path}}`, op: test, right: row.n ?? row.value ?? "" };
}

function Row({ value, onChange, at, fields, onRemove }: Props & { onRemove?(): void }) {
  const row = asObject(value);
  const { values } = useScope();
  const [asFormula, setAsFormula] = useState(false);
  const isCompare = row.predicate === "compare";
  const form = PREDICATES.get(asText(row.predicate));
  const subject = subjectField(row.predicate);
  const schemaAt = (path: Maybe) => values?.find((one) => one.path === path)?.schema ?? {};
  const path = isCompare ? pathIn(row.left) : asText(row[subject]);
  const showsFormula = asFormula || (row.left !== "" && !path);
  const set = (name: string) => (operand: Maybe) =>
    onChange(withField(row, name, operand === undefined ? "" : operand));

  function onPick(picked: Maybe) {
    if (!isCompare) return set(subject)(picked);
    const schema = schemaAt(picked);
    const suggested: JsonObject = isConfidence(asText(picked))
      ? { op: ">=", right: 0.8 }
      : { right: schema.type === "boolean" || blankOf(schema, {}) };
    onChange({ ...row, left: `{${asText(picked)}}`, ...(row.right === "" && suggested) });
  }

  const type = typeOf(schemaAt(path));
  const isPlain =
    !showsFormula &&
    !isObject(row.right) &&
    asNumber(row.right) === undefined &&
    ["choice", "boolean", "string", "date"].includes(type);
  const right = { label: "Compared with", value: row.right, onChange: set("right") };
  return (
    <div className="ed-condition" role="group" aria-label="Row">
      <div className="ed-row">
        {isCompare && showsFormula ? (
          <FormulaInput bare label="Value" value={row.left} onChange={set("left")} />
        ) : (
          row.predicate !== "ask" && <PathButton label="Value" value={path} onChange={onPick} />
        )}
        {isCompare && !showsFormula && (
          <IconButton icon={SquareFunction} label="Use formulas" onClick={() => setAsFormula(true)} />
        )}
        {onRemove && <RemoveButton label="this row" onClick={onRemove} />}
      </div>
      <div className="ed-row ed-test">
        <Select
          label="Test"
          value={isCompare ? row.op : row.predicate}
          options={TESTS}
          onChange={(test) => onChange(withTest(row, asText(test)))}
        />
        {isCompare && isPlain && (
          <ValueEditor
            {...right}
            live
            schema={row.op === "=" || row.op === "!=" ? schemaAt(path) : { type: "string" }}
          />
        )}
        {isCompare && !isPlain && <FormulaInput {...right} bare asPercent={isConfidence(path ?? "")} />}
      </div>
      {!isCompare && form && fieldsOf(form).length > 2 && fields(form, at, ["predicate", subject])}
    </div>
  );
}

/** How a condition is shown as a group: its sort, its parts, and the pointer to each part. */
function groupOf(condition: JsonObject): [string, Json[], (index: number) => string] | undefined {
  const inner = asObject(condition.of);
  if (condition.predicate === "all" || condition.predicate === "any") {
    return [condition.predicate, asList(condition.of), (index) => `/of/${index}`];
  }
  if (condition.predicate !== "not") return undefined;
  return inner.predicate === "any"
    ? ["none", asList(inner.of), (index) => `/of/of/${index}`]
    : ["none", [inner], () => "/of"];
}

function grouped(sort: Maybe, parts: Json[]): Maybe {
  if (sort !== "none") return parts.length > 1 ? { predicate: sort, of: parts } : parts[0];
  return parts.length ? { predicate: "not", of: grouped("any", parts) } : undefined;
}

function Group({ value, onChange, at, fields, onRemove }: Props & { onRemove?(): void }) {
  const [sort, parts, pointerTo] = groupOf(asObject(value)) ?? ["all", [value!], () => ""];
  const change = (changed: Json[]) => onChange(grouped(sort, changed));
  const nested = { predicate: sort === "all" ? "any" : "all", of: [NEW_CONDITION, NEW_CONDITION] };
  return (
    <div className={onRemove ? "ed-nested" : "ed-stack"} role="group" aria-label="Rows">
      {(parts.length > 1 || sort === "none") && (
        <div className="ed-row">
          <Select
            label="Rows that must hold"
            value={sort}
            options={GROUPS}
            onChange={(to) => onChange(grouped(to, parts))}
          />
          {onRemove && <RemoveButton label="this group" onClick={onRemove} />}
        </div>
      )}
      {parts.map((part, index) => {
        const Part = groupOf(asObject(part)) ? Group : Row;
        const replace = (changed: Maybe) =>
          change(parts.toSpliced(index, 1, ...(changed === undefined ? [] : [changed])));
        const removable = parts.length > 1 || Part === Group;
        return (
          <Part
            key={index}
            value={part}
            at={at + pointerTo(index)}
            fields={fields}
            onChange={replace}
            onRemove={removable ? () => replace(undefined) : undefined}
          />
        );
      })}
      <div className="ed-row">
        <AddButton label="Add a row" onClick={() => change([...parts, NEW_CONDITION])} />
        <AddButton label="Add a group" onClick={() => change([...parts, nested])} />
        {parts.length === 1 && (
          <button
            type="button"
            className="ed-add"
            onClick={() => onChange(grouped(sort === "none" ? "all" : "none", parts))}
          >
            Turn around
          </button>
        )}
      </div>
    </div>
  );
}

export function ConditionEditor(props: Props) {
  const { value, onChange } = props;
  if (value === undefined)
    return <AddButton label="Add a condition" onClick={() => onChange(NEW_CONDITION)} />;
  return (
    <>
      <Group {...props} />
      {asObject(value).left !== "" && <OnSamples condition={value} />}
    </>
  );
}
