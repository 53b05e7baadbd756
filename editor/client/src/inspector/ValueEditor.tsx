// Any value as a form. A schema, where there is one, says which controls it needs.
import { useState } from "react";
import { CirclePlus } from "lucide-react";
import {
  asList,
  asObject,
  asText,
  entriesOf,
  freeName,
  isNumber,
  isObject,
  keysOf,
  own,
} from "../json/values";
import { withField, withKeyRenamed } from "../json/values";
import type { JsonObject, Maybe } from "../json/values";
import { nameFrom, pathIn } from "../language/paths";
import { blankOf, followed, typeOf } from "../language/schemas";
import { valueInWords } from "../language/wording";
import {
  AddButton,
  IconButton,
  NameInput,
  NumberInput,
  RemoveButton,
  Select,
  TextArea,
  YES_OR_NO,
} from "../ui/controls";
import type { Control, Option } from "../ui/controls";
import { ChipText } from "./ChipText";
import { FileInput } from "./FileInput";
import { PathButton, usePicker } from "./pickers";
import { useSchemas, useScope } from "./values";

interface Props extends Control {
  schema?: Maybe;
  /** Whether it may be put together from the values at a step. */
  live?: boolean;
  depth?: number;
}

const DEEPEST_UNASKED = 4;
const KINDS: Option[] = [
  ["string", "Text"],
  ["number", "Number"],
  ["boolean", "Yes or no"],
  ["array", "List"],
  ["object", "Group of fields"],
  ["null", "Nothing"],
];

function kindOf(value: Maybe): string {
  if (value === undefined) return "string";
  if (value === null) return "null";
  return isNumber(value) ? "number" : Array.isArray(value) ? "array" : typeof value;
}

function Items({ label, value, onChange, schema, live }: Props) {
  const schemas = useSchemas();
  const items = asList(value);
  const itemSchema = asObject(schema).items;
  return (
    <div className="ed-nested" role="group" aria-label={label}>
      {items.map((item, index) => (
        <div className="ed-row" key={index}>
          <ValueEditor
            label={`${label} ${index + 1}`}
            value={item}
            schema={itemSchema}
            live={live}
            onChange={(changed) => onChange(items.with(index, changed === undefined ? "" : changed))}
          />
          <RemoveButton label={`${label} ${index + 1}`} onClick={() => onChange(items.toSpliced(index, 1))} />
        </div>
      ))}
      <AddButton label="Add an item" onClick={() => onChange([...items, blankOf(itemSchema, schemas)])} />
    </div>
  );
}

/** The fields that the schema declares, and then any others, whose names are free. */
export function Members({ label, value, onChange, schema, live, depth = 0 }: Props) {
  const members = asObject(value);
  const { properties, required, additionalProperties } = asObject(schema);
  const set = (name: string) => (member: Maybe) => onChange(withField(members, name, member));
  const taken = [...keysOf(members), ...keysOf(properties)];
  const { values } = useScope();
  // Text that begins with a value keeps its text field while it is being written.
  const [typing, setTyping] = useState<number>();
  // A value that may be missing is then given as nothing, and does not fail the step.
  const placeholderOf = (path: string) =>
    `{${path}${values?.find((one) => one.path === path)?.always === false ? "?" : ""}}`;
  const lastName = (path: string) =>
    nameFrom(
      path
        .replace(/(\.\d+)+$/, "")
        .split(".")
        .at(-1)!,
    );
  const [pick, picker] = usePicker((path) => set(freeName(lastName(path), taken))(placeholderOf(path)));
  const isOpen = additionalProperties !== false && (!keysOf(properties).length || !!additionalProperties);
  return (
    <div className="ed-nested" role="group" aria-label={label}>
      {entriesOf(properties).map(([name, part]) => {
        const { title, description } = asObject(part);
        const needed = asList(required).includes(name);
        return (
          <div className="ed-stack" key={name}>
            <span className="ed-label">
              {asText(title) || name} {!needed && <small>optional</small>}
            </span>
            <ValueEditor
              {...{ live, schema: part, depth: depth + 1 }}
              label={asText(title) || name}
              value={own(members, name)}
              onChange={(member) => set(name)(member === "" && !needed ? undefined : member)}
            />
            {asText(description) && <p className="ed-hint">{asText(description)}</p>}
          </div>
        );
      })}
      {entriesOf(members).map(([name, member], index) => {
        if (own(asObject(properties), name) !== undefined) return null;
        const isOptional = asText(member).endsWith("?}");
        const path = live && pathIn(asText(member).replace(/\?\}$/, "}"));
        return (
          <div className="ed-member" key={index}>
            <div className="ed-row ed-named">
              <NameInput
                label={`Name of ${name}`}
                name={name}
                taken={taken}
                onRename={(to) => onChange(withKeyRenamed(members, name, to))}
              />
              {path && typing !== index ? (
                <PathButton
                  label={name}
                  value={path}
                  optional={isOptional}
                  onChange={(picked) => set(name)(placeholderOf(asText(picked)))}
                />
              ) : (
                <KindSelect label={name} value={member} onChange={set(name)} />
              )}
              <RemoveButton label={name} onClick={() => set(name)(undefined)} />
            </div>
            {(!path || typing === index) && (
              <div onFocus={() => setTyping(index)}>
                <Plain
                  label={name}
                  value={member}
                  live={live}
                  onChange={(changed) => set(name)(changed === undefined ? 0 : changed)}
                />
              </div>
            )}
          </div>
        );
      })}
      {isOpen && (
        <div className="ed-row">
          {live && <AddButton label="Add a value" onClick={pick} />}
          <AddButton
            label={live ? "Add your own" : "Add a field"}
            onClick={() => set(freeName("name", taken))("")}
          />
        </div>
      )}
      {picker}
    </div>
  );
}

function KindSelect({ label, value, onChange }: Control) {
  const change = (kind: Maybe) => onChange(kind === "null" ? null : blankOf({ type: kind }, {}));
  return <Select label={`Kind of ${label}`} value={kindOf(value)} options={KINDS} onChange={change} />;
}

function Plain({ type, ...props }: Props & { type?: string }) {
  const { label, value, onChange, live } = props;
  const control = { label, value, onChange };
  switch (type ?? kindOf(value)) {
    case "object":
      return <Members {...props} />;
    case "array":
      return <Items {...props} />;
    case "file":
      return live ? (
        <PathButton {...control} onChange={(path) => onChange(`{${asText(path)}}`)} />
      ) : (
        <FileInput {...control} />
      );
    case "choice":
      return (
        <Select
          {...control}
          options={asList(asObject(props.schema).enum).map((one) => [one, asText(one) || valueInWords(one)])}
        />
      );
    case "boolean":
      return <Select {...control} options={YES_OR_NO} />;
    case "integer":
    case "number":
      return (
        <NumberInput
          {...control}
          placeholder={
            isNumber(asObject(props.schema).default)
              ? valueInWords(asObject(props.schema).default)
              : undefined
          }
        />
      );
    case "null":
      return null;
  }
  const placeholder =
    asText(asList(asObject(props.schema).examples)[0]) || (type === "date" ? "2026-01-31" : undefined);
  if (live)
    return (
      <ChipText
        label={label}
        text={asText(value)}
        placeholder="Type, or insert a value"
        onChange={onChange}
      />
    );
  return <TextArea {...control} rows={1} placeholder={placeholder} />;
}

const KIND_OF_TYPE: JsonObject = { integer: "number", date: "string", file: "object" };

export function ValueEditor(props: Props) {
  const { label, value, onChange, live, depth = 0 } = props;
  const schema = followed(props.schema, useSchemas());
  const type = typeOf(schema);
  const [pick, picker] = usePicker((path) => onChange(`{${path}}`));
  const isText = !type || type === "string" || type === "date";
  if (live && !isText && pathIn(value)) {
    return (
      <div className="ed-row">
        <PathButton label={label} value={pathIn(value)} onChange={(path) => onChange(`{${asText(path)}}`)} />
        <RemoveButton label={label} onClick={() => onChange(undefined)} />
      </div>
    );
  }
  // A schema may refer to itself.
  if (type === "object" && value === undefined && depth > DEEPEST_UNASKED)
    return <AddButton label="Fill in" onClick={() => onChange({})} />;
  const fits =
    value === undefined ||
    value === "" ||
    type === "choice" ||
    kindOf(value) === (KIND_OF_TYPE[type] ?? type);
  if (!type || !fits) {
    const isCompound = isObject(value) || Array.isArray(value);
    return (
      <div className={isCompound ? "ed-stack" : "ed-row ed-any"}>
        <KindSelect label={label} value={value} onChange={onChange} />
        <Plain
          {...props}
          schema={schema}
          onChange={(changed) => onChange(changed === undefined ? 0 : changed)}
        />
      </div>
    );
  }
  return (
    <div className="ed-row">
      <Plain {...props} schema={schema} type={type} />
      {live && !isText && <IconButton icon={CirclePlus} label={`Use a value for ${label}`} onClick={pick} />}
      {picker}
    </div>
  );
}
