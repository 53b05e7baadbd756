import { Plus, X } from "lucide-react";
import type { LucideIcon } from "lucide-react";
import { useState } from "react";
import type { ButtonHTMLAttributes } from "react";
import { same } from "../json/codec";
import { asList, asText, isNumber, numberFrom, numberText } from "../json/values";
import type { Maybe } from "../json/values";

/** What every control for one value takes. `undefined` leaves the field out. */
export interface Control {
  label: string;
  value: Maybe;
  onChange(value: Maybe): void;
}

type ButtonProps = ButtonHTMLAttributes<HTMLButtonElement> & { label: string };

export function IconButton({ icon: Icon, label, ...rest }: ButtonProps & { icon: LucideIcon }) {
  return (
    <button type="button" className="ed-icon-button" aria-label={label} title={label} {...rest}>
      <Icon size={16} aria-hidden />
    </button>
  );
}

export const RemoveButton = ({ label, ...rest }: ButtonProps) => (
  <IconButton icon={X} label={`Remove ${label}`} {...rest} />
);

export const AddButton = ({ label, ...rest }: ButtonProps) => (
  <button type="button" className="ed-add" {...rest}>
    <Plus size={14} aria-hidden /> {label}
  </button>
);

export function TextInput({
  label,
  value,
  onChange,
  ...rest
}: Control & { placeholder?: string; list?: string }) {
  return (
    <input
      type="text"
      aria-label={label}
      value={asText(value)}
      onChange={(event) => onChange(event.target.value)}
      {...rest}
    />
  );
}

export function TextArea({
  label,
  value,
  onChange,
  ...rest
}: Control & { placeholder?: string; rows?: number }) {
  return (
    <textarea
      aria-label={label}
      value={asText(value)}
      onChange={(event) => onChange(event.target.value)}
      {...rest}
    />
  );
}

/** Keeps text as it was typed ("1." or "2 +"), until the value is changed from elsewhere. */
export function useTyped(value: Maybe, printed: string) {
  const [typed, setTyped] = useState<{ text: string; value: Maybe; problem?: string }>();
  const current = typed && same(typed.value, value) ? typed : undefined;
  return { text: current?.text ?? printed, problem: current?.problem, setTyped };
}

export function NumberInput({ label, value, onChange, placeholder }: Control & { placeholder?: string }) {
  const { text, problem, setTyped } = useTyped(value, isNumber(value) ? numberText(value) : asText(value));
  function onText(text: string) {
    const digits = text
      .trim()
      .replace(/^(-?)\./, "$10.")
      .replace(/\.$/, "");
    const number = digits.endsWith("%")
      ? numberFrom(String(Number(`${digits.slice(0, -1)}e-2`)))
      : numberFrom(digits);
    const fits = number !== undefined || !digits;
    setTyped({ text, value: fits ? number : value, problem: fits ? undefined : "This is not a number." });
    if (fits) onChange(number);
  }
  return (
    <input
      type="text"
      inputMode="decimal"
      aria-label={label}
      aria-invalid={!!problem}
      title={problem}
      placeholder={placeholder}
      value={text}
      onChange={(event) => onText(event.target.value)}
    />
  );
}

export type Option = readonly [value: Maybe, words: string];

export function Select({ label, value, onChange, options }: Control & { options: Option[] }) {
  const index = options.findIndex(([one]) =>
    one === undefined ? value === undefined : value !== undefined && same(one, value),
  );
  return (
    <select
      aria-label={label}
      value={index}
      onChange={(event) => onChange(options[Number(event.target.value)]![0])}
    >
      {index < 0 && (
        <option value={-1} disabled>
          {asText(value) || "Choose…"}
        </option>
      )}
      {options.map(([, words], at) => (
        <option key={at} value={at}>
          {words}
        </option>
      ))}
    </select>
  );
}

export const YES_OR_NO: Option[] = [
  [true, "Yes"],
  [false, "No"],
];

export function Checkbox({ label, value, onChange }: Control) {
  return (
    <label className="ed-check">
      <input type="checkbox" checked={value === true} onChange={(event) => onChange(event.target.checked)} />
      {label}
    </label>
  );
}

export function Checkboxes({ label, value, onChange, options }: Control & { options: string[] }) {
  const chosen = asList(value);
  return (
    <div role="group" aria-label={label} className="ed-stack">
      {[...new Set([...options, ...chosen.map(asText)])].map((option) => (
        <Checkbox
          key={option}
          label={option}
          value={chosen.includes(option)}
          onChange={(on) => onChange(on ? [...chosen, option] : chosen.filter((one) => one !== option))}
        />
      ))}
    </div>
  );
}

interface NameProps {
  label: string;
  name: string;
  taken?: string[];
  tidy?(typed: string): string;
  autoFocus?: boolean;
  mayBeEmpty?: boolean;
  onRename(name: string): void;
}

/** Renames when the field is left, since a half-typed name could be another's. */
export function NameInput({ label, name, taken = [], tidy, autoFocus, mayBeEmpty, onRename }: NameProps) {
  const [typed, setTyped] = useState<string>();
  const wanted = typed === undefined ? name : (tidy?.(typed) ?? typed.trim());
  const clashes = wanted !== name && taken.includes(wanted);
  function commit() {
    if (wanted !== name && !clashes && (wanted || mayBeEmpty)) onRename(wanted);
    setTyped(undefined);
  }
  return (
    <input
      type="text"
      className="ed-name"
      aria-label={label}
      aria-invalid={clashes}
      title={clashes ? "This name is taken." : undefined}
      data-uncommitted={typed === undefined ? undefined : true}
      autoFocus={autoFocus}
      spellCheck={false}
      value={typed ?? name}
      onFocus={(event) => autoFocus && event.target.select()}
      onChange={(event) => setTyped(event.target.value)}
      onKeyDown={(event) => event.key === "Enter" && commit()}
      onBlur={commit}
    />
  );
}
