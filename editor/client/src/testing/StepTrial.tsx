// The foot of the inspector: this step's latest result, its pin, and a test of it alone.
import { FlaskConical, History, Pin, PinOff } from "lucide-react";
import { useState } from "react";
import { ownersOf, stepsInside } from "../document/outline";
import type { Step } from "../document/outline";
import { namesIn } from "../document/references";
import { ask, messageOf } from "../editing/server";
import { setPin, tell, useEditor } from "../editing/store";
import { useScope } from "../inspector/values";
import { stringify } from "../json/codec";
import { asObject, asText, entriesOf, objectFrom } from "../json/values";
import type { JsonObject } from "../json/values";
import type { RunEvent } from "../runs/progress";
import { Chooser } from "../ui/Chooser";
import { ValueView } from "../ui/ValueView";
import { PinEditor, blankPin } from "./PinEditor";
import { pinFrom, tableOf } from "./pins";
import { pinOfLatest, writesOf } from "./results";
import { startTrial, useTrial } from "./trial";

type PastResult = RunEvent & { run: string; test: boolean; at: string };

export const resultOf = (step: Step, pin?: JsonObject, seen?: Record<string, RunEvent>) =>
  entriesOf(writesOf(step, pin, seen))[0]?.[1];

function PastResults({ step }: { step: Step }) {
  const [open, setOpen] = useState<{ anchor: Element; results: PastResult[] }>();
  async function look(anchor: Element) {
    const children = ownersOf(step.lane)
      .filter(({ form }) => form === "Workflow")
      .reverse();
    const label = [...children, step].map(({ node }) => asText(node.label)).join("/");
    setOpen({ anchor, results: await ask<PastResult[]>(`results?label=${encodeURIComponent(label)}`) });
  }
  const choices = (open?.results ?? []).flatMap((result) => {
    const pin = pinFrom(step, result);
    const title = `${result.test ? "Test" : "Run"} of ${new Date(result.at).toLocaleString()}`;
    return pin
      ? [
          {
            title,
            detail: stringify(resultOf(step, pin) ?? pin).slice(0, 160),
            choose: () => (setOpen(undefined), setPin(step.id, pin)),
          },
        ]
      : [];
  });
  return (
    <>
      <button
        type="button"
        className="button small"
        onClick={(event) => look(event.currentTarget).catch((error) => tell(messageOf(error)))}
      >
        <History size={14} aria-hidden /> From a past run
      </button>
      {open && (
        <Chooser
          title="Pin a past result"
          anchor={open.anchor}
          choices={choices}
          empty="No recent run has a result for a step of this name."
          onClose={() => setOpen(undefined)}
        />
      )}
    </>
  );
}

/** The sample values that a step reads. A step that names none may read them all. */
function inputFor(step: Step, state: JsonObject): JsonObject {
  const steps = [step, ...stepsInside(step)].filter(({ home }) => home === step.home);
  const read = steps.flatMap(({ node }) => namesIn(node, "path")).map((path) => path.split(".")[0]);
  const readsAll = steps.some(
    (one) => one.form === "Code" || one.form === "Escalate" || (one.node.instructions && !one.node.state),
  );
  return objectFrom(
    entriesOf(state).filter(([key]) => !key.startsWith("$") && (readsAll || read.includes(key))),
  );
}

export function StepTrial({ step }: { step: Step }) {
  const pin = useEditor((state) => state.pins.get(step.id));
  const seen = useTrial((trial) => trial.seen.get(step.id));
  const { state, values } = useScope();
  const table = tableOf(step);
  const result = seen && resultOf(step, undefined, seen);
  const error = asText(asObject(seen?.["node.end"]?.detail.error).message);
  return (
    <section className="ed-trial" aria-label="Testing this step">
      <div className="ed-chips">
        <button
          type="button"
          className="button small"
          disabled={!values}
          onClick={() => startTrial({ id: step.id, input: inputFor(step, state) })}
        >
          <FlaskConical size={14} aria-hidden /> Test this step
        </button>
        {table && (
          <button
            type="button"
            className="button small"
            onClick={() => setPin(step.id, pin ? undefined : (pinOfLatest(step, seen) ?? blankPin(step)))}
          >
            {pin ? <PinOff size={14} aria-hidden /> : <Pin size={14} aria-hidden />}{" "}
            {pin ? "Unpin" : "Pin a result"}
          </button>
        )}
        {table && table !== "review" && table !== "signal" && <PastResults step={step} />}
      </div>
      {pin && table && (
        <div className="ed-stack" role="group" aria-label="Pin">
          <p className="ed-hint">Tests use this result and call nothing here. It is never published.</p>
          <PinEditor step={step} pin={pin} onChange={(changed) => setPin(step.id, changed)} />
        </div>
      )}
      {error && (
        <p className="ed-message" data-severity="error">
          In the last test: {error}
        </p>
      )}
      {result !== undefined && (
        <div className="ed-stack" role="group" aria-label="Result in the last test">
          <span className="ed-label">Result in the last test</span>
          <ValueView value={result} />
        </div>
      )}
    </section>
  );
}
