// The form for a pinned result, which depends on what the step asks for.
import { homeOf } from "../document/outline";
import type { Step } from "../document/outline";
import { currentDocument } from "../editing/store";
import { ValueEditor } from "../inspector/ValueEditor";
import { asList, asNumber, asObject, asText, entriesOf, keysOf, objectFrom, withField } from "../json/values";
import type { JsonObject, Maybe } from "../json/values";
import { blankOf, followed } from "../language/schemas";
import { AddButton, Checkbox, NumberInput, RemoveButton, Select, YES_OR_NO } from "../ui/controls";
import type { Option } from "../ui/controls";
import { confidenceOf, rawAnswer, sureAnswers, valueOfAnswer } from "./answers";
import { tableOf } from "./pins";

const REPORT = {
  type: "object",
  properties: { report_markdown: { type: "string", title: "Report" } },
  required: ["report_markdown"],
};
const DECISIONS: Option[] = [
  ["approve", "Approved"],
  ["reject", "Rejected"],
];
const MOST_OPTIONS = 240;

const schemasOf = (step: Step) => asObject(homeOf(currentDocument(), step.home).schemas);

function resultSchemaOf(step: Step): JsonObject {
  if (step.form === "Report" || step.form === "ProseArtifact") return REPORT;
  return followed(schemasOf(step)[asText(step.node.out ?? asObject(step.node.review).form)], schemasOf(step));
}

function questionsOf(step: Step, items = 1): JsonObject {
  const description = step.node.instructions;
  if (step.form === "JudgedRoute") return { branch: { description, enum: keysOf(step.node.branches) } };
  const options = [...Array(items).keys()].map((index) => `item_${index}`);
  if (step.form === "Pick")
    return { pick: { description, enum: step.node.allowNone ? [...options, "none_of_these"] : options } };
  return objectFrom(
    entriesOf(resultSchemaOf(step).properties).map(([id, one]) => [id, followed(one, schemasOf(step))]),
  );
}

export function blankPin(step: Step): JsonObject {
  const blank = blankOf(resultSchemaOf(step), schemasOf(step));
  const answers = sureAnswers(questionsOf(step));
  const pins: Record<string, JsonObject> = {
    effect: { result: keysOf(resultSchemaOf(step)).length ? blank : {} },
    gen: { submission: blank },
    judge: step.form === "Sift" ? { items: [{ answers }] } : { answers },
    review: { decision: "approve" },
    signal: { timeout: true },
  };
  return pins[tableOf(step)!]!;
}

function Answers({
  questions,
  value,
  onChange,
}: {
  questions: JsonObject;
  value: Maybe;
  onChange(answers: JsonObject): void;
}) {
  const sure = sureAnswers(questions);
  const answers = objectFrom(keysOf(questions).map((id) => [id, asObject(value)[id] ?? sure[id]]));
  return entriesOf(questions).map(([id, written]) => {
    const [question, answer] = [asObject(written), asObject(answers[id])];
    const choices = asList(question.enum).map((one): Option => [
      one,
      asText(one).replace(/^item_(\d+)$/, (_, index) => `Item ${Number(index) + 1}`),
    ]);
    const levels = asList(question.criteria).map((level, index): Option => [
      index,
      `${index}: ${asText(level)}`,
    ]);
    const set = (given: Maybe, confidence: number) =>
      onChange(withField(answers, id, rawAnswer(question, given ?? null, confidence)));
    return (
      <div className="ed-stack" key={id}>
        <span className="ed-label">{asText(question.description) || id}</span>
        <div className="ed-row">
          <Select
            label={`Answer to ${id}`}
            options={question.enum ? choices : question.type === "boolean" ? YES_OR_NO : levels}
            value={valueOfAnswer(answer)}
            onChange={(given) => set(given, confidenceOf(answer))}
          />
          <NumberInput
            label={`Confidence in ${id}, in percent`}
            value={Number((confidenceOf(answer) * 100).toFixed(2))}
            onChange={(share) =>
              share === undefined ||
              set(valueOfAnswer(answer), Math.min(Math.max(asNumber(share)! / 100, 0), 1))
            }
          />
          <span className="ed-hint">% sure</span>
        </div>
      </div>
    );
  });
}

interface Props {
  step: Step;
  pin: JsonObject;
  onChange(pin: JsonObject): void;
}

function Judgment({ step, pin, onChange }: Props) {
  const items = asList(pin.items);
  const count = keysOf(asObject(asObject(pin.answers).pick).probabilities).filter((key) =>
    key.startsWith("item_"),
  ).length;
  const questions = questionsOf(step, count);
  const setCount = (typed: Maybe) =>
    onChange({
      answers: sureAnswers(
        questionsOf(step, Math.min(Math.max(Math.round(asNumber(typed)!), 1), MOST_OPTIONS)),
      ),
    });
  if (step.form !== "Sift") {
    return (
      <>
        {step.form === "Pick" && (
          <label className="ed-row">
            <span className="ed-hint">Items in the list</span>
            <NumberInput
              label="Items in the list"
              value={count}
              onChange={(typed) => typed === undefined || setCount(typed)}
            />
          </label>
        )}
        <Answers questions={questions} value={pin.answers} onChange={(answers) => onChange({ answers })} />
      </>
    );
  }
  return (
    <>
      {items.map((item, index) => (
        <div className="ed-condition" role="group" aria-label={`Item ${index + 1}`} key={index}>
          <div className="ed-row">
            <span className="ed-hint ed-grow">Item {index + 1}</span>
            <RemoveButton
              label={`item ${index + 1}`}
              onClick={() => onChange({ items: items.toSpliced(index, 1) })}
            />
          </div>
          <Answers
            questions={questions}
            value={asObject(item).answers}
            onChange={(answers) => onChange({ items: items.with(index, { answers }) })}
          />
        </div>
      ))}
      <AddButton
        label="Add an item"
        onClick={() => onChange({ items: [...items, { answers: sureAnswers(questions) }] })}
      />
    </>
  );
}

export function PinEditor(props: Props) {
  const { step, pin, onChange } = props;
  const schema = resultSchemaOf(step);
  const form = (name: string) => (
    <ValueEditor
      label="Pinned result"
      schema={schema}
      value={pin[name]}
      onChange={(value) => onChange({ ...pin, [name]: value ?? null })}
    />
  );
  switch (tableOf(step)) {
    case "judge":
      return <Judgment {...props} />;
    case "review":
      return (
        <>
          <Select
            label="Pinned decision"
            options={DECISIONS}
            value={pin.decision}
            onChange={(decision) => onChange({ ...pin, decision })}
          />
          {pin.decision === "approve" && asObject(step.node.review).form && form("answer")}
        </>
      );
    case "signal":
      return (
        <>
          <Checkbox
            label="Time runs out"
            value={!("value" in pin)}
            onChange={(out) =>
              onChange(out ? { timeout: true } : { value: blankOf(schema, schemasOf(step)) })
            }
          />
          {"value" in pin && form("value")}
        </>
      );
    default:
      return form("result" in pin ? "result" : "submission");
  }
}
