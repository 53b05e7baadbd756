import { Copy, CopyPlus, Group, Scissors, Trash2 } from "lucide-react";
import { useEffect, useMemo, useRef } from "react";
import type { ReactNode } from "react";
import { StepIcon } from "../canvas/icons";
import type { Look } from "../canvas/icons";
import { useView } from "../canvas/view";
import { END, START, noteOf, outlineOf } from "../document/outline";
import type { Step } from "../document/outline";
import { schemasInUse } from "../document/references";
import { isRead, relabelled } from "../document/renaming";
import { useChecks } from "../editing/checking";
import * as commands from "../editing/commands";
import { currentDocument, edit, editAt, tell, useEditor } from "../editing/store";
import { isWithin, pointerStep } from "../json/pointer";
import { asObject, asText, entriesOf, keysOf, withField } from "../json/values";
import type { Maybe } from "../json/values";
import { DEFINITIONS, fieldsOf, titleOf } from "../language/definitions";
import { counted } from "../language/wording";
import { StepTrial } from "../testing/StepTrial";
import { IconButton, RemoveButton, TextArea, TextInput } from "../ui/controls";
import { Fallback } from "../ui/Fallback";
import { ValueView } from "../ui/ValueView";
import { FieldList, TypeSelect } from "./FieldList";
import { Field, Fields, Inspected, Messages, Scoped, shownFields } from "./Fields";
import { schemaProps } from "./SchemaField";

function Actions() {
  return (
    <div className="ed-actions" role="toolbar" aria-label="The selected steps">
      <IconButton
        icon={Group}
        label="Wrap in a loop or condition"
        onClick={() => useEditor.setState({ dialog: "wrap" })}
      />
      <IconButton icon={CopyPlus} label="Duplicate" onClick={commands.duplicate} />
      <IconButton icon={Copy} label="Copy" onClick={commands.copy} />
      <IconButton icon={Scissors} label="Cut" onClick={commands.cut} />
      <IconButton icon={Trash2} label="Delete" onClick={commands.remove} />
    </div>
  );
}

function Page({
  look,
  title,
  actions,
  children,
}: {
  look?: Look;
  title: string;
  actions?: boolean;
  children: ReactNode;
}) {
  return (
    <>
      <header>
        {look && <StepIcon look={look} />}
        <h2>{title}</h2>
        {actions && <Actions />}
      </header>
      <div className="ed-side-body">{children}</div>
    </>
  );
}

/** Those findings that no field at `shown` will carry come first. */
function WithFindings({
  id,
  step,
  shown,
  children,
}: {
  id: string;
  step?: Step;
  shown: string[];
  children: ReactNode;
}) {
  const all = useChecks((checks) => checks.findings);
  const base = step?.pointer ?? "";
  const findings = useMemo(
    () => all.filter((one) => one.id === id).map((one) => ({ ...one, at: base + one.field })),
    [all, id, base],
  );
  const isCarried = (field: string) =>
    shown.some((name) => (name === "/branches" ? field === name : isWithin(field, name)));
  return (
    <Inspected value={{ step, findings }}>
      <Messages findings={findings.filter(({ field }) => !isCarried(field))} />
      {children}
    </Inspected>
  );
}

function UnknownFields({ step }: { step: Step }) {
  const known = step.form ? fieldsOf(step.form).map(([name]) => name) : ["node", "label", "metadata"];
  return entriesOf(step.node)
    .filter(([name]) => !known.includes(name))
    .map(([name, value]) => (
      <div className="ed-field" key={name} data-at={step.pointer + pointerStep(name)}>
        <div className="ed-row">
          <span className="ed-label ed-grow">
            {name} <small>not known, and kept as it is</small>
          </span>
          <RemoveButton label={name} onClick={() => editAt(step.pointer + pointerStep(name), undefined)} />
        </div>
        <ValueView value={value} />
      </div>
    ));
}

function StepPage({ step }: { step: Step }) {
  const { id, form, node, pointer } = step;

  function setLabel(label: Maybe) {
    const former = asText(node.label);
    if (form === "Code" && node.as === undefined && isRead(currentDocument(), step.home, former)) {
      tell(`Other steps read “${former}”. If that is this step’s result, write it under “Save as”.`);
    }
    edit((document) => relabelled(document, step, asText(label)), `${id}/label`);
  }

  function setNote(note: Maybe) {
    const metadata = withField(asObject(node.metadata), "note", note || undefined);
    editAt(`${pointer}/metadata`, keysOf(metadata).length ? metadata : undefined);
  }

  return (
    <Page look={form} title={titleOf(form)} actions>
      <Scoped at={pointer}>
        <WithFindings id={id} step={step} shown={form ? shownFields(form).map(([name]) => `/${name}`) : []}>
          {form && <p className="ed-hint">{DEFINITIONS[form].description}</p>}
          {form !== "Chain" && (
            <div className="ed-field" data-at={`${pointer}/label`}>
              <span className="ed-label">Name</span>
              <TextInput label="Name" value={node.label} onChange={setLabel} />
            </div>
          )}
          {form && <Fields form={form} at={pointer} />}
          <UnknownFields step={step} />
          <div className="ed-field" data-at={`${pointer}/metadata/note`}>
            <span className="ed-label">Note</span>
            <TextArea
              label="Note"
              rows={1}
              placeholder="For your colleagues. A run never reads it."
              value={noteOf(node)}
              onChange={setNote}
            />
          </div>
          {form && <StepTrial step={step} />}
        </WithFindings>
      </Scoped>
    </Page>
  );
}

function OtherSchemas() {
  const document = useEditor((state) => state.document);
  const used = schemasInUse(document, "");
  const others = entriesOf(document.schemas).filter(([id]) => !used.includes(id));
  return (
    others.length > 0 && (
      <details className="ed-more">
        <summary>Other field lists</summary>
        {others.map(([id, schema]) => (
          <div className="ed-field" key={id}>
            <div className="ed-row">
              <span className="ed-label ed-grow">{id}</span>
              <RemoveButton label={id} onClick={() => editAt(`/schemas${pointerStep(id)}`, undefined)} />
            </div>
            <TypeSelect {...schemaProps(id, "", id, schema)} />
            <FieldList {...schemaProps(id, "", id, schema)} />
          </div>
        ))}
      </details>
    )
  );
}

const StartPage = () => (
  <Page look={START} title="Start">
    <WithFindings id={START} shown={["/input/schemaId", "/name"]}>
      <p className="ed-hint">What a run is given. The form that starts a run is made from these fields.</p>
      <Field form="Input" name="schemaId" owner="/input" />
      <Field form="Document" name="name" owner="" />
      <OtherSchemas />
    </WithFindings>
  </Page>
);

const EndPage = () => (
  <Page look={END} title="Result">
    <Scoped at="/output">
      <WithFindings id={END} shown={["/output/schemaId", "/output/path"]}>
        <Field form="Output" name="path" owner="/output" />
        <Field form="Output" name="schemaId" owner="/output" />
      </WithFindings>
    </Scoped>
  </Page>
);

const Welcome = () => (
  <Page title="This workflow">
    <ol className="ed-welcome">
      <li>
        Choose <strong>Start</strong> to say what a run is given.
      </li>
      <li>
        Press a <strong>+</strong> to add a step there. Drag a step to another + to move it.
      </li>
      <li>Choose a step to fill it in. Mistakes are marked as you type.</li>
      <li>
        <strong>Test</strong> the draft. A test never calls a tool that could act.
      </li>
      <li>
        <strong>Publish</strong> it. Until then, runs use the last published version.
      </li>
    </ol>
    <p className="ed-hint">
      The draft saves itself. Press <kbd>?</kbd> for the keys.
    </p>
  </Page>
);

function focusField(inspector: HTMLElement, at: string): void {
  const fields = [...inspector.querySelectorAll<HTMLElement>("[data-at]")];
  const field = fields.findLast((one) => isWithin(at, one.dataset.at!)) ?? fields[0];
  for (let more = field?.closest("details"); more; more = more.parentElement!.closest("details"))
    more.open = true;
  const control = field?.querySelector<HTMLElement>(
    "input, textarea, select, [contenteditable], .ed-path, .ed-code, .ed-add",
  );
  control?.focus();
  field?.scrollIntoView({ block: "nearest" });
}

export function Inspector() {
  const selected = useView((view) => view.selected);
  const step = useEditor((state) => outlineOf(state.document).byId.get(selected[0] ?? ""));
  const inspect = useEditor((state) => state.inspect);
  const ref = useRef<HTMLElement>(null);
  useEffect(() => inspect && focusField(ref.current!, inspect.at), [inspect]);

  let page = <Welcome />;
  if (selected.length > 1) {
    page = (
      <Page title={counted(selected.length, "step")} actions>
        <p className="ed-hint">
          Drag them to a + to move them together, or wrap them in a loop or a condition.
        </p>
      </Page>
    );
  } else if (step) page = <StepPage key={step.id} step={step} />;
  else if (selected[0] === START) page = <StartPage />;
  else if (selected[0] === END) page = <EndPage />;
  return (
    <aside className="ed-side ed-inspector" aria-label="Inspector" ref={ref}>
      <Fallback key={selected.join()}>{page}</Fallback>
    </aside>
  );
}
