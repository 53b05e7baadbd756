// A question schema, written as the questions that it asks.
import {
  asList,
  asObject,
  asText,
  entriesOf,
  freeName,
  keysOf,
  withField,
  withKeyRenamed,
} from "../json/values";
import type { JsonObject, Maybe } from "../json/values";
import { nameFrom } from "../language/paths";
import { AddButton, NameInput, RemoveButton, Select, TextArea } from "../ui/controls";
import type { Option } from "../ui/controls";
import { TextList, fieldEdits } from "./FieldList";
import type { SchemaProps } from "./FieldList";

const SORTS: Option[] = [
  ["boolean", "Yes or no"],
  ["string", "One of several"],
  ["integer", "A score"],
];
const BLANKS: Record<string, JsonObject> = {
  string: { enum: ["first", "second"] },
  integer: { criteria: ["Poor", "Fair", "Good"] },
};

function Answers({ schema: question, onChange }: Omit<SchemaProps, "label">) {
  const criteria = asObject(question.criteria);
  const withCriteria = (changed: JsonObject, to = question) =>
    withField(to, "criteria", keysOf(changed).length ? changed : undefined);
  const meaning = (option: string, label: string) => (
    <TextArea
      rows={1}
      label={label}
      placeholder={`${label} (optional)`}
      value={criteria[option]}
      onChange={(text) => onChange(withCriteria(withField(criteria, option, text || undefined)))}
    />
  );
  if (question.type === "boolean")
    return (
      <div className="ed-row">
        {meaning("true", "Yes means")}
        {meaning("false", "No means")}
      </div>
    );
  if (question.type === "integer") {
    const setLevels = (levels: Maybe) =>
      onChange({
        ...question,
        criteria: levels,
        ...(question.maximum !== undefined && { maximum: asList(levels).length - 1 }),
      });
    return (
      <>
        <p className="ed-hint">Describe each level, lowest first. The first scores 0.</p>
        <TextList label="Level" adding="Add a level" value={question.criteria} onChange={setLevels} />
      </>
    );
  }
  const options = asList(question.enum).map(asText);
  const setOptions = (changed: string[], meanings = criteria) =>
    onChange(withCriteria(meanings, withField(question, "enum", changed)));
  return (
    <>
      {options.map((option, index) => (
        <div className="ed-row ed-named" key={index}>
          <NameInput
            label={`Choice ${index + 1}`}
            name={option}
            taken={options}
            onRename={(to) => setOptions(options.with(index, to), withKeyRenamed(criteria, option, to))}
          />
          {meaning(option, "When it fits")}
          <RemoveButton
            label={option}
            onClick={() => setOptions(options.toSpliced(index, 1), withField(criteria, option, undefined))}
          />
        </div>
      ))}
      <AddButton label="Add a choice" onClick={() => setOptions([...options, freeName("choice", options)])} />
    </>
  );
}

export function Questions(props: SchemaProps) {
  const edits = fieldEdits(props);
  const names = keysOf(props.schema.properties);
  return (
    <>
      {entriesOf(props.schema.properties).map(([name, written], index) => {
        const question = asObject(written);
        const set = (changed: JsonObject) => edits.set(name, changed);
        return (
          <div className="ed-condition" role="group" aria-label={`Question ${index + 1}`} key={index}>
            <div className="ed-row">
              <TextArea
                label="Question"
                rows={1}
                placeholder="Such as “Does this answer the request?”"
                value={question.description}
                onChange={(text) => set(withField(question, "description", text))}
              />
              <RemoveButton label={`question ${index + 1}`} onClick={() => edits.remove(name)} />
            </div>
            <div className="ed-row">
              <Select
                label="Answered with"
                options={SORTS}
                value={question.enum ? "string" : question.type}
                onChange={(type) => set({ type, description: question.description, ...BLANKS[asText(type)] })}
              />
              <span className="ed-hint">named</span>
              <NameInput
                label="Name of the answer"
                name={name}
                taken={names}
                tidy={nameFrom}
                onRename={(to) => edits.rename(name, to)}
              />
            </div>
            {!question.$ref && <Answers schema={question} onChange={set} />}
          </div>
        );
      })}
      <AddButton
        label="Add a question"
        onClick={() => edits.add(freeName("answer", names), { type: "boolean", description: "" })}
      />
    </>
  );
}
