import { useContext } from "react";
import type { Step } from "../document/outline";
import { inputSchemaOf, keysInUse } from "../document/references";
import { edit, useEditor } from "../editing/store";
import { withValueAt } from "../json/pointer";
import { asList, asObject, asText, entriesOf, freeName, isObject, keysOf } from "../json/values";
import type { Maybe } from "../json/values";
import { referenceOf } from "../language/definitions";
import type { Definition, Form } from "../language/definitions";
import { Checkbox, Checkboxes, NumberInput, Select, TextArea, TextInput } from "../ui/controls";
import type { Control, Option } from "../ui/controls";
import { LazyCode } from "../ui/LazyCode";
import { ChipText } from "./ChipText";
import { DurationInput } from "./DurationInput";
import { TextList } from "./FieldList";
import { Field, Inspected, Scoped } from "./Fields";
import { FormulaInput } from "./FormulaInput";
import { PathButton, PathList } from "./pickers";
import { SchemaField } from "./SchemaField";
import { Branches, ChildWorkflow, ResultName, ToolSelect } from "./special";
import { Members, ValueEditor } from "./ValueEditor";
import { useSchemas } from "./values";

interface Props extends Control {
  form: Form;
  name: string;
  field: Definition;
  at: string;
  required: boolean;
}

export const isDuration = (name: string, value: Maybe) =>
  /^(due|timeout)_s$/.test(name) && typeof value !== "string";

const inWords = (word: string) => word.charAt(0).toUpperCase() + word.slice(1).replaceAll("_", " ");
const named = (names: string[]): Option[] => names.map((name) => [name, name]);

function enumOptions(field: Definition, words: string[], required: boolean): Option[] {
  const options = words.map((word): Option => [word === field.default ? undefined : word, inWords(word)]);
  return required || field.default ? options : [[undefined, "As usual"], ...options];
}

function Queue({ label, value, onChange }: Control) {
  const queues = useEditor((state) => state.catalog.queues);
  return (
    <>
      <ChipText label={label} text={asText(value)} placeholder="The default queue" onChange={onChange} />
      <div className="ed-chips">
        <span className="ed-hint">Queues:</span>
        {queues.map((queue) => (
          <button key={queue} type="button" className="ed-add" onClick={() => onChange(queue)}>
            {queue}
          </button>
        ))}
      </div>
    </>
  );
}

function AgentTools({ label, value, onChange }: Control) {
  const tools = useEditor((state) => state.catalog.tools);
  return (
    <>
      <Checkbox
        label="Any tool that only reads"
        value={value === undefined}
        onChange={(any) => onChange(any ? undefined : [])}
      />
      {value !== undefined && (
        <Checkboxes {...{ label, value, onChange }} options={tools.map(({ name }) => name)} />
      )}
    </>
  );
}

function Sections({ label, value, onChange }: Control) {
  const sections = useEditor((state) => state.catalog.sections);
  if (!sections.length && value === undefined)
    return <p className="ed-hint">An admin writes procedures in Settings.</p>;
  const change = (chosen: Maybe) => onChange(asList(chosen).length ? chosen : undefined);
  return (
    <Checkboxes
      label={label}
      value={value === undefined ? [] : [value].flat()}
      options={sections}
      onChange={change}
    />
  );
}

function Overdue({ field, label, value, onChange }: Props) {
  const options = [
    ...enumOptions(field, field.anyOf![0]!.enum!, false),
    ["move", "Move to another queue"] as const,
  ];
  const shown = isObject(value) ? "move" : value === field.default ? undefined : value;
  return (
    <>
      <Select
        label={label}
        value={shown}
        options={options}
        onChange={(word) => onChange(word === "move" ? { queue: "" } : word)}
      />
      {isObject(value) && (
        <Queue label="Move to" value={value.queue} onChange={(queue) => onChange({ ...value, queue })} />
      )}
    </>
  );
}

function Arguments({ step, ...control }: Control & { step: Step }) {
  const tool = useEditor((state) => state.catalog.tools.find(({ name }) => name === step.node.tool));
  const schema = step.form === "Workflow" ? inputSchemaOf(asObject(step.node.workflow)) : tool?.args;
  return <Members {...control} live schema={schema} />;
}

const ChildEnds = ({ home }: { home: string }) => (
  <details className="ed-more">
    <summary>The input and result of this copy</summary>
    <Scoped at={`${home}/output`}>
      <Field form="Input" name="schemaId" owner={`${home}/input`} />
      <Field form="Output" name="path" owner={`${home}/output`} />
      <Field form="Output" name="schemaId" owner={`${home}/output`} />
    </Scoped>
  </details>
);

function KeptBy({ step, ...control }: Control & { step: Step }) {
  const questions = entriesOf(asObject(useSchemas()[asText(step.node.out)]).properties);
  const options = questions.flatMap(([id, question]): Option[] => [
    ...(asObject(question).enum
      ? []
      : [
          [
            id,
            asObject(question).type === "boolean" ? `Chance of yes to “${id}”` : `Score of “${id}”`,
          ] as const,
        ]),
    [`${id}.confidence`, `Confidence in “${id}”`],
  ]);
  return <Select {...control} options={options} />;
}

function setOnItemFailure(step: Step, value: Maybe): void {
  edit((document) => {
    const failedAs = value && freeName("failures", keysInUse(document, step.home));
    return withValueAt(
      withValueAt(document, `${step.pointer}/onItemFailure`, value),
      `${step.pointer}/failedAs`,
      failedAs,
    );
  });
}

function controlByName({ form, name, field, label, value, onChange }: Props, step: Step) {
  const control = { label, value, onChange };
  if (name === "tool") return <ToolSelect step={step} />;
  if (name === "tools") return <AgentTools {...control} />;
  if (name === "queue") return <Queue {...control} />;
  if (name === "sopSection") return <Sections {...control} />;
  if (name === "branches") return <Branches step={step} />;
  if (referenceOf(field) === "Document")
    return (
      <>
        <ChildWorkflow step={step} />
        <ChildEnds home={`${step.pointer}/workflow`} />
      </>
    );
  if (name === "args" || (name === "input" && form === "Workflow"))
    return <Arguments {...control} step={step} />;
  if (form === "Keep" && name === "path") return <KeptBy {...control} step={step} />;
  if (name === "branch") return <Select {...control} options={named(keysOf(step.node.branches))} />;
  if (name === "otherwise")
    return <Select {...control} options={[[undefined, "Fail"], ...named(keysOf(step.node.branches))]} />;
  if (name === "onItemFailure") {
    const options: Option[] = [
      [undefined, "Stop"],
      ["collect", "Note it and go on"],
    ];
    return (
      <Select
        {...control}
        value={value === "stop" ? undefined : value}
        options={options}
        onChange={(word) => setOnItemFailure(step, word)}
      />
    );
  }
}

export function FieldControl(props: Props) {
  const { name, field, at, label, value, onChange, required } = props;
  const { step } = useContext(Inspected);
  const control = { label, value, onChange };
  const special = step && controlByName(props, step);
  if (special) return special;
  if (isDuration(name, value)) return <DurationInput {...control} live={field["x-role"] === "value"} />;
  if (name === "on_timeout") return <Overdue {...props} />;
  const isNumeric = [field, ...(field.anyOf ?? [])].some(
    ({ type }) => type === "number" || type === "integer",
  );
  switch (field["x-role"]) {
    case "key":
      return <ResultName {...{ at, label, value, required }} step={step!} />;
    case "path":
      return <PathButton {...control} listsOnly={name === "itemsPath"} />;
    case "paths":
      return <PathList {...control} />;
    case "schema":
    case "questions":
      return <SchemaField {...{ label, at, value }} questions={field["x-role"] === "questions"} />;
    case "template":
      return (
        <ChipText
          label={label}
          text={asText(value)}
          placeholder="Type, and insert values with {"
          onChange={onChange}
        />
      );
    case "instructions":
      return <TextArea {...control} rows={3} />;
    case "code":
      return <LazyCode label={label} language="javascript" text={asText(value)} onChange={onChange} />;
    case "formula":
      return <FormulaInput {...control} />;
    case "value":
      return (
        <ValueEditor
          {...control}
          live
          schema={isNumeric ? { type: "number", default: field.default } : undefined}
        />
      );
    case "values":
      return (
        <Members
          {...control}
          live
          onChange={(members) => onChange(required || keysOf(members).length ? members : undefined)}
        />
      );
  }
  if (field.enum)
    return (
      <Select
        {...control}
        value={value === field.default ? undefined : value}
        options={enumOptions(field, field.enum, required)}
      />
    );
  if (field.items?.enum)
    return (
      <Checkboxes
        {...control}
        options={field.items.enum}
        onChange={(chosen) => onChange(asList(chosen).length ? chosen : undefined)}
      />
    );
  if (field.items?.type === "string") return <TextList {...control} adding="Add one" />;
  if (field.type === "boolean") return <Checkbox {...control} />;
  if (field.type === "string") return <TextInput {...control} />;
  if (isNumeric && !field.anyOf?.some(({ type }) => type === "string"))
    return <NumberInput {...control} placeholder={field.default?.toString()} />;
  return <ValueEditor {...control} schema={field.items ? { type: "array" } : undefined} />;
}
