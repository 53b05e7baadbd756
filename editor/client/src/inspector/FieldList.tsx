// A JSON Schema as a list of fields. Keywords that it does not show are left as they are.
import { Ellipsis } from "lucide-react";
import { useState } from "react";
import { referredSchema } from "../document/references";
import {
  asList,
  asObject,
  asText,
  entriesOf,
  freeName,
  keysOf,
  objectFrom,
  withField,
  withKeyRenamed,
} from "../json/values";
import type { JsonObject, Maybe } from "../json/values";
import { nameFrom } from "../language/paths";
import { typeOf } from "../language/schemas";
import {
  AddButton,
  Checkbox,
  IconButton,
  NameInput,
  NumberInput,
  RemoveButton,
  Select,
  TextInput,
} from "../ui/controls";
import type { Control, Option } from "../ui/controls";

export interface SchemaProps {
  label: string;
  schema: JsonObject;
  /** With a renamed field's old and new path. */
  onChange(schema: JsonObject, renamed?: [string, string]): void;
}

const TYPES: [type: string, words: string, schema: JsonObject][] = [
  ["string", "Text", { type: "string" }],
  ["number", "Number", { type: "number" }],
  ["integer", "Whole number", { type: "integer" }],
  ["boolean", "Yes or no", { type: "boolean" }],
  ["choice", "One of several", { type: "string", enum: ["first", "second"] }],
  ["date", "Date", { type: "string", format: "date" }],
  ["file", "File", { type: "object", format: "file" }],
  ["array", "List", { type: "array", items: { type: "string" } }],
  ["object", "Group of fields", { type: "object", properties: {} }],
  ["", "Anything", {}],
];
const LIMITS: Record<string, [keyword: string, words: string][]> = {
  string: [
    ["minLength", "Shortest"],
    ["maxLength", "Longest"],
  ],
  number: [
    ["minimum", "Lowest"],
    ["maximum", "Highest"],
  ],
  integer: [
    ["minimum", "Lowest"],
    ["maximum", "Highest"],
  ],
  array: [
    ["minItems", "Fewest items"],
    ["maxItems", "Most items"],
  ],
};

export function TypeSelect({ label, schema, onChange }: SchemaProps) {
  const special = schema.$ref
    ? `Same as ${referredSchema(schema)}`
    : (schema.anyOf ?? schema.oneOf ?? schema.allOf) && "Several kinds";
  const options: Option[] = TYPES.map(([type, words]) => [type, words]);
  function choose(type: Maybe) {
    const words = entriesOf(schema).filter(([keyword]) => keyword === "title" || keyword === "description");
    onChange({ ...TYPES.find(([one]) => one === type)![2], ...objectFrom(words) });
  }
  return (
    <Select
      label={`Type of ${label}`}
      value={special ?? typeOf(schema)}
      options={options}
      onChange={choose}
    />
  );
}

export function TextList({ label, value, onChange, adding }: Control & { adding: string }) {
  const texts = asList(value);
  return (
    <div className="ed-stack" role="group" aria-label={label}>
      {texts.map((text, index) => (
        <div className="ed-row" key={index}>
          <TextInput
            label={`${label} ${index + 1}`}
            value={String(text)}
            onChange={(typed) => onChange(texts.with(index, typed!))}
          />
          <RemoveButton label={`${label} ${index + 1}`} onClick={() => onChange(texts.toSpliced(index, 1))} />
        </div>
      ))}
      <AddButton label={adding} onClick={() => onChange([...texts, ""])} />
    </div>
  );
}

/** The edits to an object schema's fields, which keep `required` in step. */
export function fieldEdits({ schema, onChange }: Omit<SchemaProps, "label">) {
  const fields = asObject(schema.properties);
  const required = asList(schema.required);
  const change = (properties: JsonObject, needed = required, renamed?: [string, string]) =>
    onChange(
      withField(withField(schema, "properties", properties), "required", needed.length ? needed : undefined),
      renamed,
    );
  const others = (name: string) => required.filter((one) => one !== name);
  return {
    add: (name: string, field: JsonObject) => change(withField(fields, name, field), [...required, name]),
    remove: (name: string) => change(withField(fields, name, undefined), others(name)),
    require: (name: string, needed: boolean) => change(fields, needed ? [...required, name] : others(name)),
    rename: (from: string, to: string) =>
      change(
        withKeyRenamed(fields, from, to),
        required.map((one) => (one === from ? to : one)),
        [from, to],
      ),
    set: (name: string, field: JsonObject, renamed?: [string, string]) =>
      change(
        withField(fields, name, field),
        required,
        renamed && [`${name}.${renamed[0]}`, `${name}.${renamed[1]}`],
      ),
  };
}

function Details({ label, schema, onChange }: SchemaProps) {
  const keyword = (name: string) => ({
    value: schema[name],
    onChange: (value: Maybe) => onChange(withField(schema, name, value === "" ? undefined : value)),
  });
  return (
    <>
      <TextInput label={`Heading of ${label}`} placeholder="Heading in forms" {...keyword("title")} />
      <TextInput
        label={`Description of ${label}`}
        placeholder="Description, for people and models"
        {...keyword("description")}
      />
      <div className="ed-row">
        {LIMITS[typeOf(schema)]?.map(([name, words]) => (
          <NumberInput key={name} label={`${words}, for ${label}`} placeholder={words} {...keyword(name)} />
        ))}
      </div>
    </>
  );
}

function Fields(props: SchemaProps) {
  const { label, schema } = props;
  const edits = fieldEdits(props);
  const names = keysOf(schema.properties);
  const [added, setAdded] = useState<number>();
  const [detailed, setDetailed] = useState<number>();
  return (
    <div className="ed-nested" role="group" aria-label={`Fields of ${label}`}>
      {entriesOf(schema.properties).map(([name, written], index) => {
        const field: SchemaProps = {
          label: name,
          schema: asObject(written),
          onChange: (...change) => edits.set(name, ...change),
        };
        return (
          <div className="ed-member" key={index}>
            <div className="ed-row">
              <NameInput
                label={`Name of ${name}`}
                name={name}
                taken={names}
                tidy={nameFrom}
                autoFocus={index === added}
                onRename={(to) => edits.rename(name, to)}
              />
              <TypeSelect {...field} />
              <IconButton
                icon={Ellipsis}
                label={`More about ${name}`}
                aria-expanded={detailed === index}
                onClick={() => setDetailed(detailed === index ? undefined : index)}
              />
              <RemoveButton label={name} onClick={() => edits.remove(name)} />
            </div>
            {(detailed === index || !asList(schema.required).includes(name)) && (
              <Checkbox
                label="May be left out"
                value={!asList(schema.required).includes(name)}
                onChange={(on) => edits.require(name, !on)}
              />
            )}
            {detailed === index && <Details {...field} />}
            <FieldList {...field} />
          </div>
        );
      })}
      <AddButton
        label="Add a field"
        onClick={() => (setAdded(names.length), edits.add(freeName("field", names), { type: "string" }))}
      />
    </div>
  );
}

/** What lies inside a schema of this type, if anything does. */
export function FieldList(props: SchemaProps) {
  const { label, schema, onChange } = props;
  switch (schema.$ref ? "" : typeOf(schema)) {
    case "object":
      return <Fields {...props} />;
    case "choice":
      return (
        <TextList
          label={`Choice of ${label}`}
          adding="Add a choice"
          value={schema.enum}
          onChange={(choices) => onChange(withField(schema, "enum", choices))}
        />
      );
    case "array": {
      const item: SchemaProps = {
        label: `each item of ${label}`,
        schema: asObject(schema.items),
        onChange: (items, renamed) =>
          onChange(withField(schema, "items", items), renamed && [`0.${renamed[0]}`, `0.${renamed[1]}`]),
      };
      return (
        <>
          <div className="ed-row">
            <span className="ed-hint">Each item is</span>
            <TypeSelect {...item} />
          </div>
          <FieldList {...item} />
        </>
      );
    }
    default:
      return asText(schema.$ref) ? (
        <p className="ed-hint">Its fields are under “Other field lists”, on Start.</p>
      ) : null;
  }
}
