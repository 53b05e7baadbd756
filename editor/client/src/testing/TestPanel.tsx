import { Play } from "lucide-react";
import { useState } from "react";
import { labelOf, outlineOf } from "../document/outline";
import type { Step } from "../document/outline";
import { inputSchemaOf } from "../document/references";
import { currentOutline, setPin, useEditor } from "../editing/store";
import { Members, ValueEditor } from "../inspector/ValueEditor";
import { asObject, asText, entriesOf, keysOf, objectFrom } from "../json/values";
import type { JsonObject } from "../json/values";
import { POLLING_NOTICE } from "../runs/following";
import type { RunEvent } from "../runs/progress";
import { ValueView } from "../ui/ValueView";
import { PinEditor, blankPin } from "./PinEditor";
import { clearTrial, startTrial, stopTrial, useTrial } from "./trial";

const ENDINGS: Record<string, [words: string, tone: string]> = {
  complete: ["Completed", "success"],
  failed: ["Failed", "danger"],
  rejected: ["Rejected", "danger"],
  cancelled: ["Stopped", ""],
};

function NeedsPin({ step, sent }: { step: Step; sent: RunEvent }) {
  const [pin, setTyped] = useState(() => blankPin(step));
  function pinAndTest() {
    setPin(step.id, pin);
    void startTrial(useTrial.getState().only);
  }
  return (
    <section className="ed-stack" aria-label="A result is needed">
      <p className="notice warning">
        “{labelOf(step)}” could act, so the test did not call {asText(sent.detail.tool)}.
      </p>
      <span className="ed-label">It would have sent</span>
      <ValueView value={sent.detail.input} />
      <span className="ed-label">What should it answer?</span>
      <PinEditor step={step} pin={pin} onChange={setTyped} />
      <button type="button" className="button primary" onClick={pinAndTest}>
        Pin it and test again
      </button>
    </section>
  );
}

function Ending({ ending }: { ending: JsonObject }) {
  const { seen, reached, only } = useTrial();
  const error = asObject(ending.error);
  const held = [...reached].find(
    (id) => asObject(seen.get(id)?.["effect.failed"]?.detail.error).code === "effect_needs_pin",
  );
  const step = currentOutline().byId.get(held ?? "");
  if (step) return <NeedsPin step={step} sent={seen.get(step.id)!["effect.started"]!} />;
  if (ending.error)
    return (
      <p className="ed-message" data-severity="error">
        {error.label ? `“${asText(error.label)}”: ` : ""}
        {asText(error.message)}
      </p>
    );
  const isNew = ([key, value]: [string, unknown]) =>
    !key.includes("$") &&
    (!(key in only!.input) || JSON.stringify(only!.input[key]) !== JSON.stringify(value));
  const output = only ? objectFrom(entriesOf(ending.output).filter(isNew)) : ending.output;
  return (
    ending.status === "complete" && (
      <div className="ed-stack" role="group" aria-label="Result of the test">
        <span className="ed-label">Result</span>
        <ValueView value={output} />
      </div>
    )
  );
}

function Outcome() {
  const { runId, ending, reviews, polling } = useTrial();
  if (!runId) return null;
  const needsPin = asObject(ending?.error).code === "effect_needs_pin";
  const going: [string, string] = reviews.size ? ["Waiting for a person", "warning"] : ["Running", "accent"];
  const [words, tone] = needsPin
    ? ["Needs a result", "warning"]
    : ending
      ? (ENDINGS[asText(ending.status)] ?? ["Ended", ""])
      : going;
  return (
    <section className="ed-trial" aria-label="The test">
      <div className="ed-row">
        <span className="ed-grow" role="status" aria-label="State of the test">
          <span className={`badge ${tone}`}>
            {words}
            {ending?.outcome ? `: ${asText(ending.outcome)}` : ""}
          </span>
        </span>
        <a className="ed-add" href={`/runs/${runId}/`} target="_blank">
          Full record
        </a>
        <button type="button" className="ed-add" onClick={ending ? clearTrial : stopTrial}>
          {ending ? "Clear" : "Stop"}
        </button>
      </div>
      {polling && <p className="notice warning">{POLLING_NOTICE}</p>}
      {!ending &&
        [...reviews].map(([id, { label }]) => (
          <p className="ed-hint" key={id}>
            “{label}” waits for an answer.{" "}
            <a href={`/inbox/${id}/`} target="_blank">
              Answer it
            </a>
            , or pin a result on that step.
          </p>
        ))}
      {ending && <Ending key={runId} ending={ending} />}
    </section>
  );
}

export function TestPanel() {
  const schema = useEditor((state) => inputSchemaOf(state.document));
  const input = useEditor((state) => state.sampleInput);
  const [only, starting, refusals] = [
    useTrial((trial) => trial.only),
    useTrial((trial) => trial.starting),
    useTrial((trial) => trial.refusals),
  ];
  const step = useEditor((state) => only && outlineOf(state.document).byId.get(only.id));
  const alone = step && only;
  return (
    <>
      {alone ? (
        <>
          <p className="ed-hint">
            Only “{labelOf(step)}”{keysOf(only.input).length > 0 && ", with these values"}.{" "}
            <button
              type="button"
              className="ed-add"
              onClick={() => (clearTrial(), useTrial.setState({ only: undefined }))}
            >
              Test the whole draft instead
            </button>
          </p>
          <Members
            label="Values"
            value={only.input}
            onChange={(values) => useTrial.setState({ only: { ...only, input: asObject(values) } })}
          />
        </>
      ) : (
        <>
          <p className="ed-hint">A test calls only models and tools that read. It counts in no statistic.</p>
          <ValueEditor
            label="Test input"
            schema={keysOf(schema).length ? schema : { type: "object" }}
            value={input}
            onChange={(sampleInput) => useEditor.setState({ sampleInput })}
          />
        </>
      )}
      <button type="button" className="button primary" disabled={starting} onClick={() => startTrial(alone)}>
        <Play size={14} aria-hidden /> Run the test
      </button>
      {refusals.length > 0 && (
        <div className="ed-stack" role="alert">
          <span className="ed-label">It cannot start yet</span>
          {refusals.slice(0, 8).map((reason, index) => (
            <p key={index} className="ed-message" data-severity="error">
              {reason}
            </p>
          ))}
        </div>
      )}
      <Outcome />
    </>
  );
}
