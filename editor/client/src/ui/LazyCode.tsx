import { Suspense, lazy } from "react";
import type { CodeProps } from "./CodeEditor";
import { TextArea } from "./controls";

// Offline it cannot be fetched, and a plain field still lets the work go on.
const PlainCode = ({ label, text, onChange }: CodeProps) => (
  <TextArea label={label} value={text} rows={8} onChange={(typed) => onChange(typed as string)} />
);
const CodeEditor = lazy(() => import("./CodeEditor").catch(() => ({ default: PlainCode })));

export const LazyCode = (props: CodeProps) => (
  <Suspense fallback={<div className="ed-code" aria-busy />}>
    <CodeEditor {...props} />
  </Suspense>
);
