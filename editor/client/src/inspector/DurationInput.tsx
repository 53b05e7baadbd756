import { CirclePlus } from "lucide-react";
import { useState } from "react";
import { asNumber } from "../json/values";
import type { Maybe } from "../json/values";
import { TIME_UNITS, largestUnitOf } from "../language/wording";
import { IconButton, NumberInput, Select } from "../ui/controls";
import type { Control } from "../ui/controls";
import { usePicker } from "./pickers";

const HOUR = 3600;
const tidy = (number: number) => Number(number.toPrecision(12));

/** Seconds in the document, and any unit on the screen. */
export function DurationInput({ label, value, onChange, live }: Control & { live: boolean }) {
  const seconds = asNumber(value);
  const [unit, setUnit] = useState(seconds ? largestUnitOf(seconds)[0] : HOUR);
  const [pick, picker] = usePicker((path) => onChange(`{${path}}`));
  const amount = seconds === undefined ? undefined : tidy(seconds / unit);
  const change = (count: number | undefined, length: number) =>
    onChange(count === undefined ? undefined : tidy(count * length));
  function changeUnit(length: Maybe) {
    setUnit(length as number);
    change(amount, length as number);
  }
  return (
    <div className="ed-row">
      <NumberInput label={label} value={amount} onChange={(typed) => change(asNumber(typed), unit)} />
      <Select
        label={`Unit of ${label}`}
        value={unit}
        options={TIME_UNITS.map(([length, name]) => [length, `${name}s`])}
        onChange={changeUnit}
      />
      {live && <IconButton icon={CirclePlus} label="Use a value, in seconds" onClick={pick} />}
      {picker}
    </div>
  );
}
