// A field that names a schema. People edit the schema in place, and never see its id.
import { useState } from "react";
import { schemaPointer, schemasInUse, withoutOrphans } from "../document/references";
import { withFieldRenamed } from "../document/renaming";
import { NEW_FIELDS, NEW_QUESTIONS } from "../editing/offers";
import { messageOf } from "../editing/server";
import { edit, editAt, useEditor } from "../editing/store";
import { withValueAt } from "../json/pointer";
import { asObject, asText, freeName, isObject, keysOf, own } from "../json/values";
import type { JsonObject, Maybe } from "../json/values";
import { schemaFromSample } from "../language/samples";
import { Chooser } from "../ui/Chooser";
import { AddButton, TextArea } from "../ui/controls";
import { Dialog } from "../ui/Dialog";
import { FieldList, TypeSelect } from "./FieldList";
import type { SchemaProps } from "./FieldList";
import { Questions } from "./Questions";
import { useSchemas, useScope } from "./values";

function SampleDialog({ onSchema, onClose }: { onSchema(schema: JsonObject): void; onClose(): void }) {
  const [text, setText] = useState<Maybe>("");
  const [problem, setProblem] = useState("");
  function use() {
    try {
      onSchema(schemaFromSample(asText(text)));
      onClose();
    } catch (error) {
      setProblem(messageOf(error));
    }
  }
  return (
    <Dialog title="Fields from a sample" onClose={onClose}>
      <div className="ed-dialog-body">
        <p className="ed-hint">
          Paste rows from a spreadsheet with their headings, lines such as “total: 12.50”, or JSON.
        </p>
        <TextArea label="Sample" rows={8} value={text} onChange={setText} />
        {problem && (
          <p className="ed-message" data-severity="error" role="alert">
            {problem}
          </p>
        )}
      </div>
      <footer>
        <span className="ed-hint">They replace the present fields.</span>
        <button type="button" className="button primary" onClick={use}>
          Use these fields
        </button>
      </footer>
    </Dialog>
  );
}

export function schemaProps(label: string, home: string, id: string, schema: Maybe): SchemaProps {
  const pointer = schemaPointer(home, id);
  const onChange: SchemaProps["onChange"] = (changed, renamed) =>
    renamed
      ? edit((document) => withFieldRenamed(withValueAt(document, pointer, changed), home, id, ...renamed))
      : editAt(pointer, changed);
  return { label, schema: asObject(schema), onChange };
}

interface Props {
  label: string;
  at: string;
  value: Maybe;
  questions: boolean;
}

export function SchemaField({ label, at, value, questions }: Props) {
  const { home } = useScope();
  const schemas = useSchemas();
  const id = asText(value);
  const schema = own(schemas, id);
  const uses = useEditor((state) => schemasInUse(state.document, home).filter((one) => one === id).length);
  const [open, setOpen] = useState<"sample" | Element>();
  const close = () => setOpen(undefined);

  function useOwn(fresh: Maybe) {
    const freshId = freeName(id || (questions ? "questions" : "fields"), keysOf(schemas));
    edit((document) => withValueAt(withValueAt(document, schemaPointer(home, freshId), fresh), at, freshId));
  }

  if (!isObject(schema))
    return (
      <AddButton
        label={questions ? "Add questions" : "Add fields"}
        onClick={() => useOwn(questions ? NEW_QUESTIONS : NEW_FIELDS)}
      />
    );
  const props = schemaProps(label, home, id, schema);
  const others = keysOf(schemas)
    .filter((other) => other !== id)
    .map((other) => ({
      title: other,
      detail: keysOf(asObject(schemas[other]).properties).join(", "),
      choose: () => (
        close(),
        edit((document) => withoutOrphans(withValueAt(document, at, other), document, home))
      ),
    }));
  return (
    <div className="ed-stack" role="group" aria-label={label}>
      {uses > 1 && (
        <p className="ed-hint">
          Shared with {uses === 2 ? "another place" : `${uses - 1} other places`}, which a change here also
          affects.{" "}
          <button type="button" className="ed-add" onClick={() => useOwn(schema)}>
            Use a copy
          </button>
        </p>
      )}
      {questions ? (
        <Questions {...props} />
      ) : (
        <>
          <TypeSelect {...props} />
          <FieldList {...props} />
        </>
      )}
      <div className="ed-row">
        {!questions && (
          <button type="button" className="ed-add" onClick={() => setOpen("sample")}>
            From a sample…
          </button>
        )}
        <button type="button" className="ed-add" onClick={(event) => setOpen(event.currentTarget)}>
          Same as…
        </button>
      </div>
      {open === "sample" && <SampleDialog onSchema={props.onChange} onClose={close} />}
      {open instanceof Element && (
        <Chooser title="Use the same as" anchor={open} choices={others} onClose={close} />
      )}
    </div>
  );
}
