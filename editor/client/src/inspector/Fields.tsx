// A form for any definition of the language. Each field's role or type chooses its control.
import { createContext, useContext } from "react";
import type { ReactNode } from "react";
import type { Step } from "../document/outline";
import { withoutOrphans } from "../document/references";
import type { Finding } from "../editing/checking";
import { edit, editAt, useEditor } from "../editing/store";
import { isWithin, valueAt, withValueAt } from "../json/pointer";
import { asObject, keysOf } from "../json/values";
import type { Maybe } from "../json/values";
import { DEFINITIONS, fieldsOf, referenceOf, titleOf } from "../language/definitions";
import type { Definition, Form } from "../language/definitions";
import { AddButton, RemoveButton } from "../ui/controls";
import { ConditionEditor } from "./ConditionEditor";
import { FieldControl, isDuration } from "./FieldControl";
import { ScopeContext, useScope, useScopeAt } from "./values";

/** The step being inspected, if any, and its findings by their pointer in the document. */
export const Inspected = createContext<{ step?: Step; findings: (Finding & { at: string })[] }>({
  findings: [],
});

const ADVANCED = new Set(
  `requires provider model evidence timeoutMs sopSection effort thinking tier verify budget_usd max_turns context
   retry poll deadline_s maxConcurrency kind stage priority due_s on_timeout on_reject override criteria`.split(
    /\s+/,
  ),
);
const FIRST = [
  "tool",
  "args",
  "instructions",
  "summary",
  "itemsPath",
  "valuePath",
  "workflow",
  "state",
  "input",
];
const LAST = ["review", "out", "keep", "as"];
// These see other values than their step does.
const OWN_SCOPE = new Set(["until", "resultPath", "describe", "poll", "verify", "check"]);
const BLANKS: Partial<Record<Form, Maybe>> = {
  Retry: { attempts: 3 },
  Poll: { interval_s: 5, deadline_s: 300 },
  Unsure: { gte: 0.8 },
};

export function Messages({ findings }: { findings: Finding[] }) {
  return findings.map(({ severity, message }, index) => (
    <p key={index} className="ed-message" data-severity={severity}>
      {message}
    </p>
  ));
}

export function Scoped({ at, children }: { at: string; children: ReactNode }) {
  return <ScopeContext value={useScopeAt(at)}>{children}</ScopeContext>;
}

/** The fields that a form shows. */
export const shownFields = (form: Form) =>
  fieldsOf(form).filter(
    ([name, field]) =>
      field["x-role"] !== "ignored" &&
      field.const === undefined &&
      referenceOf(field) !== "Node" &&
      name !== "label" &&
      name !== "steps",
  );

interface FieldProps {
  form: Form;
  name: string;
  /** The pointer to the object that has the field. */
  owner: string;
}

export function Field({ form, name, owner }: FieldProps) {
  const field: Definition = DEFINITIONS[form].properties![name]!;
  const at = `${owner}/${name}`;
  const value = useEditor((state) => valueAt(state.document, at));
  const { home } = useScope();
  const required = DEFINITIONS[form].required?.includes(name) ?? false;
  const inner = referenceOf(field);
  const isGroup = inner && inner !== "Predicate" && inner !== "Document";
  const isOpenGroup = isGroup && (value !== undefined || inner === "Review");
  const title = field.title ?? titleOf(inner);
  const label = isDuration(name, value) ? title.replace(" (seconds)", "") : title;
  const inChild = (pointer: string) =>
    !!isOpenGroup && shownFields(inner).some(([child]) => isWithin(pointer, `${at}/${child}`));
  const findings = useContext(Inspected).findings.filter(
    (one) => (name === "branches" ? one.at === at : isWithin(one.at, at)) && !inChild(one.at),
  );
  const onChange = (changed: Maybe) => editAt(at, changed === "" && !required ? undefined : changed);
  const remove = () =>
    edit((document) => withoutOrphans(withValueAt(document, at, undefined), document, home));
  const removable =
    !required &&
    value !== undefined &&
    inner !== "Review" &&
    (inner || ["schema", "path", "value"].includes(field["x-role"] ?? ""));

  let control: ReactNode;
  if (isOpenGroup)
    control = (
      <div className="ed-nested">
        <Fields form={inner} at={at} />
      </div>
    );
  else if (isGroup)
    control = (
      <AddButton
        label="Set up"
        aria-label={`Set up ${label}`}
        onClick={() => onChange(BLANKS[inner] ?? {})}
      />
    );
  else if (inner === "Predicate") {
    control = (
      <ConditionEditor
        {...{ value, onChange, at }}
        fields={(part, where, skipped) => <Fields form={part} at={where} skipped={skipped} />}
      />
    );
  } else control = <FieldControl {...{ form, name, field, at, label, value, onChange, required }} />;

  return (
    <div
      className="ed-field"
      role="group"
      aria-label={`${label} field`}
      data-at={at}
      data-severity={findings[0]?.severity}
    >
      <div className="ed-row">
        <span className="ed-label ed-grow">{label}</span>
        {removable && <RemoveButton label={label} onClick={remove} />}
      </div>
      {field.description && !isOpenGroup && <p className="ed-hint">{field.description}</p>}
      {OWN_SCOPE.has(name) && (value !== undefined || !inner) ? <Scoped at={at}>{control}</Scoped> : control}
      <Messages findings={findings} />
    </div>
  );
}

export function Fields({ form, at, skipped = [] }: { form: Form; at: string; skipped?: string[] }) {
  const value = asObject(useEditor((state) => valueAt(state.document, at)));
  const { findings } = useContext(Inspected);
  const rank = (name: string) =>
    FIRST.includes(name) ? FIRST.indexOf(name) - FIRST.length : LAST.indexOf(name) + 1;
  const names = shownFields(form)
    .map(([name]) => name)
    .filter(
      (name) =>
        !skipped.includes(name) &&
        (name !== "failedAs" || value.onItemFailure === "collect" || name in value),
    )
    .sort((one, other) => rank(one) - rank(other));
  const isAdvanced = (name: string) =>
    form !== "Poll" && (ADVANCED.has(name) || (name === "out" && form === "Workflow"));
  const advanced = names.filter(isAdvanced);
  const inUse = advanced.filter((name) => keysOf(value).includes(name)).length;
  const troubled = findings.some((one) => advanced.some((name) => isWithin(one.at, `${at}/${name}`)));
  const field = (name: string) => <Field key={name} form={form} name={name} owner={at} />;
  return (
    <>
      {names.filter((name) => !isAdvanced(name)).map(field)}
      {advanced.length > 0 && (
        <details className="ed-more" ref={(element) => void (element && troubled && (element.open = true))}>
          <summary>
            More {form === "Review" && "review "}options {inUse > 0 && <small>{inUse} set</small>}
          </summary>
          {advanced.map(field)}
        </details>
      )}
    </>
  );
}
