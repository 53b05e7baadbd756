// Choosing among the values that exist at a step.
import { ChevronDown } from "lucide-react";
import { useState } from "react";
import type { MouseEvent } from "react";
import { valueAtPath } from "../json/pointer";
import { asList, asText } from "../json/values";
import { pathInWords } from "../language/paths";
import { typeOf } from "../language/schemas";
import { valueInWords } from "../language/wording";
import { Chooser } from "../ui/Chooser";
import { AddButton, RemoveButton } from "../ui/controls";
import type { Control } from "../ui/controls";
import { useScope } from "./values";
import type { Value } from "./values";

interface PickerProps {
  anchor: Element;
  listsOnly?: boolean;
  onPick(path: string): void;
  onClose(): void;
}

// A judge's raw answers would bury the rest. They are found by searching.
const isObscure = (path: string) =>
  /\$answers($|\.answers|\.weakest|\.confidence$)|\$verify|\.answers\./.test(path);

export function ValuePicker({ anchor, listsOnly, onPick, onClose }: PickerProps) {
  const { values, state, real } = useScope();
  const fits = ({ schema }: Value) => !listsOnly || ["array", ""].includes(typeOf(schema));
  const choices = (values ?? []).filter(fits).map(({ path, type, always, from }) => {
    const sample = valueAtPath(state, path);
    const shown =
      sample === undefined ? "" : `${real.has(path.split(".")[0]!) ? "" : "such as "}${valueInWords(sample)}`;
    return {
      title: pathInWords(path),
      also: path,
      group: isObscure(path) ? "Details" : from ? `From “${from}”` : "From the input",
      aside: always ? type : `${type}, may be missing`,
      detail: shown.slice(0, 120),
      choose: () => onPick(path),
    };
  });
  choices.sort((one, other) => Number(one.group === "Details") - Number(other.group === "Details"));
  const typed = (text: string) =>
    /^\S+$/.test(text) && !values?.some(({ path }) => path === text)
      ? { title: `Use “${text}”`, detail: "A name that is not in this list.", choose: () => onPick(text) }
      : undefined;
  const empty = values
    ? `No ${listsOnly ? "list" : "value"} exists here yet. Give Start some fields, or add a step before this one.`
    : "Looking…";
  return <Chooser title="Choose a value" {...{ anchor, choices, typed, empty, onClose }} />;
}

/** Gives a button's handler, and the picker to render. */
export function usePicker(onPick: (path: string) => void, listsOnly = false) {
  const [anchor, setAnchor] = useState<Element>();
  const close = () => setAnchor(undefined);
  const picker = anchor && (
    <ValuePicker {...{ anchor, listsOnly }} onClose={close} onPick={(path) => (close(), onPick(path))} />
  );
  return [(event: MouseEvent) => setAnchor(event.currentTarget), picker] as const;
}

export function PathButton({
  label,
  value,
  onChange,
  listsOnly,
  optional,
}: Control & { listsOnly?: boolean; optional?: boolean }) {
  const [open, picker] = usePicker(onChange, listsOnly);
  const path = asText(value);
  return (
    <>
      <button
        type="button"
        className="ed-path"
        aria-label={label}
        aria-description={path}
        aria-haspopup="dialog"
        onClick={open}
      >
        {path ? (
          <span className="ed-chip" title={path}>
            {pathInWords(path)}
            {optional && " (if any)"}
          </span>
        ) : (
          <span className="ed-hint">Choose a value…</span>
        )}
        <ChevronDown size={14} aria-hidden />
      </button>
      {picker}
    </>
  );
}

export function PathList({ label, value, onChange }: Control) {
  const paths = asList(value);
  const [open, picker] = usePicker((path) => paths.includes(path) || onChange([...paths, path]));
  return (
    <div className="ed-chips" role="group" aria-label={label}>
      {paths.map((path, index) => (
        <span className="ed-chip" key={index} title={asText(path)}>
          {pathInWords(asText(path))}
          <RemoveButton
            label={asText(path)}
            onClick={() => onChange(paths.length > 1 ? paths.toSpliced(index, 1) : undefined)}
          />
        </span>
      ))}
      <AddButton label="Add a value" onClick={open} />
      {picker}
    </div>
  );
}
