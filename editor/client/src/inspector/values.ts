// The values that exist at a place. The server's checker says which, and of what types.
import { createContext, useContext, useEffect, useMemo, useState } from "react";
import { homeOf, outlineOf, stepAround } from "../document/outline";
import { useChecks } from "../editing/checking";
import { ask } from "../editing/server";
import { currentDocument, useEditor } from "../editing/store";
import { isWithin } from "../json/pointer";
import { asObject, objectFrom } from "../json/values";
import type { JsonObject } from "../json/values";
import { exampleOf } from "../language/schemas";
import { stateAt, writesOf } from "../testing/results";
import { useTrial } from "../testing/trial";

export interface Value {
  path: string;
  type: string;
  schema: JsonObject;
  always: boolean;
  from: string | null;
}

export interface Scope {
  /** Undefined until the server has answered. */
  values: Value[] | undefined;
  /** A sample of each, and the top-level names whose sample is not made up. */
  state: JsonObject;
  real: ReadonlySet<string>;
  /** The pointer to the document that this place is in. */
  home: string;
}

export const ScopeContext = createContext<Scope>({ values: [], state: {}, real: new Set(), home: "" });
export const useScope = () => useContext(ScopeContext);

export function useSchemas(): JsonObject {
  const { home } = useScope();
  return useEditor((state) => asObject(homeOf(state.document, home).schemas));
}

export function useValuesAt(pointer: string): Value[] | undefined {
  const [values, setValues] = useState<Value[]>();
  // Asked again after each check, which is once typing has paused.
  const checked = useChecks((checks) => checks.checked);
  useEffect(() => {
    let wanted = true;
    ask<Value[]>("values", { document: currentDocument(), pointer }).then(
      (found) => wanted && setValues(found),
      () => wanted && setValues((known) => known ?? []),
    );
    return () => void (wanted = false);
  }, [pointer, checked]);
  return values;
}

export function useScopeAt(pointer: string): Scope {
  const values = useValuesAt(pointer);
  const pins = useEditor((state) => state.pins);
  const input = useEditor((state) => state.sampleInput);
  const seen = useTrial((trial) => trial.ending && trial.seen);
  return useMemo(() => {
    const outline = outlineOf(currentDocument());
    const step = stepAround(outline, pointer);
    const topLevel = (values ?? []).filter(({ path }) => !path.includes("."));
    const examples = objectFrom(topLevel.map(({ path, schema }) => [path, exampleOf(schema, {})]));
    const latest = useTrial.getState().seen;
    const samples = stateAt(outline, step, examples, input, (one) =>
      writesOf(one, pins.get(one.id), latest.get(one.id)),
    );
    const child = step?.form === "Workflow" && `${step.pointer}/workflow`;
    return { values, ...samples, home: child && isWithin(pointer, child) ? child : (step?.home ?? "") };
  }, [pointer, values, pins, input, seen]);
}
