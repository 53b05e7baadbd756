import { useState } from "react";
import { inheritIds } from "../document/outline";
import { parse, stringify } from "../json/codec";
import { isObject } from "../json/values";
import { Dialog } from "../ui/Dialog";
import { LazyCode } from "../ui/LazyCode";
import { messageOf } from "./server";
import { closeDialog, currentDocument, edit } from "./store";

export function JsonDialog() {
  const [text, setText] = useState(() => stringify(currentDocument(), "  "));
  const [problem, setProblem] = useState("");

  function onChange(typed: string) {
    setText(typed);
    try {
      const written = parse(typed);
      if (!isObject(written)) throw new Error("A workflow is an object, in curly brackets.");
      edit((document) => inheritIds(written, document), "json");
      setProblem("");
    } catch (error) {
      setProblem(messageOf(error));
    }
  }

  const close = () =>
    (!problem || confirm("This text is not JSON. Drop what you typed since it last was?")) && closeDialog();
  return (
    <Dialog title="The draft as JSON" className="ed-json" onClose={close}>
      <LazyCode label="The draft as JSON" language="json" text={text} onChange={onChange} />
      <footer>
        {problem ? (
          <span className="ed-message" data-severity="error" role="alert">
            Not applied yet. {problem}
          </span>
        ) : (
          <span className="ed-hint">Changes apply to the draft as you type.</span>
        )}
        <button type="button" className="button" onClick={close}>
          Done
        </button>
      </footer>
    </Dialog>
  );
}
