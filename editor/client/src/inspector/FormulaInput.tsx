import { SquareFunction } from "lucide-react";
import { useEffect, useState } from "react";
import { flushSync } from "react-dom";
import { ask } from "../editing/server";
import { stringify } from "../json/codec";
import { valueAtPath } from "../json/pointer";
import { asNumber, entriesOf, objectFrom } from "../json/values";
import type { Json, JsonObject, Maybe } from "../json/values";
import { FUNCTIONS, FormulaError, parseFormula, printFormula } from "../language/formulas";
import { pathIn } from "../language/paths";
import { percent, valueInWords } from "../language/wording";
import { Chooser } from "../ui/Chooser";
import { IconButton, useTyped } from "../ui/controls";
import type { Control } from "../ui/controls";
import { ChipText } from "./ChipText";
import { useScope } from "./values";

const PAUSE_MS = 200;

/** What a formula or a condition gives on the sample values, as the server works it out. */
export function OnSamples({ formula, condition }: { formula?: Maybe; condition?: Maybe }) {
  const { state, real, values } = useScope();
  const [outcome, setOutcome] = useState<{ value?: Json; problem?: string }>();
  const written = stringify(formula ?? condition);
  const used = entriesOf(state).filter(([key]) => written.includes(key));
  const asked: JsonObject = { formula, condition, state: objectFrom(used) };
  useEffect(() => {
    let wanted = !!values;
    const show = (reply?: typeof outcome) => wanted && setOutcome(reply);
    const timer = setTimeout(
      () => wanted && ask<typeof outcome>("/editor/formula", asked).then(show, () => show()),
      PAUSE_MS,
    );
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [written, state]);
  if (!outcome || (outcome.value === undefined && !outcome.problem)) return null;
  const source = used.every(([key]) => real.has(key)) ? "On the test’s values" : "On sample values";
  return (
    <output className="ed-outcome">
      {source}: {outcome.problem ?? <strong>{valueInWords(outcome.value).slice(0, 200)}</strong>}
    </output>
  );
}

function FunctionButton({ insert }: { insert(text: string, back: number): void }) {
  const [anchor, setAnchor] = useState<Element>();
  const close = () => flushSync(() => setAnchor(undefined));
  const choices = Object.entries(FUNCTIONS).map(([name, [signature, meaning]]) => ({
    title: `${name.toUpperCase()}(${signature})`,
    detail: meaning,
    choose: () => (close(), insert(`${name.toUpperCase()}()`, signature ? 1 : 0)),
  }));
  return (
    <>
      <IconButton
        icon={SquareFunction}
        label="Insert a function"
        onClick={(event) => setAnchor(event.currentTarget)}
      />
      {anchor && <Chooser title="Choose a function" anchor={anchor} choices={choices} onClose={close} />}
    </>
  );
}

export function FormulaInput({
  label,
  value,
  onChange,
  asPercent,
  bare,
}: Control & { asPercent?: boolean; bare?: boolean }) {
  const share = asPercent ? asNumber(value) : undefined;
  const printed = value === "" ? "" : share === undefined ? printFormula(value) : percent(share);
  const { text, problem, setTyped } = useTyped(value, printed);
  const { state } = useScope();

  function onText(typed: string) {
    try {
      const formula = typed.trim() ? parseFormula(typed) : "";
      setTyped({ text: typed, value: formula });
      onChange(formula);
    } catch (error) {
      if (!(error instanceof FormulaError)) throw error;
      setTyped({ text: typed, value, problem: error.message });
    }
  }

  const isWorked = typeof value === "object" || valueAtPath(state, pathIn(value) ?? "") !== undefined;
  return (
    <div className="ed-stack">
      <ChipText
        formula
        label={label}
        text={text}
        placeholder={bare ? "A number or a formula" : "Such as ROUND(price * 1.2, 2)"}
        tools={(insert) => <FunctionButton insert={insert} />}
        onChange={onText}
      />
      {problem && (
        <p className="ed-message" data-severity="warning">
          {problem} Until then, the last complete formula stands.
        </p>
      )}
      {!problem && !bare && isWorked && <OnSamples formula={value} />}
    </div>
  );
}
