// The server's findings, kept with the steps that they are about while the draft goes on changing.
import { create } from "zustand";
import type { Problem } from "../canvas/view";
import { END, START, labelOf, outlineOf, ownersOf, stepAround } from "../document/outline";
import type { Step } from "../document/outline";
import { namesIn, schemaPointer } from "../document/references";
import { isWithin } from "../json/pointer";
import { asObject, asText } from "../json/values";
import type { JsonObject } from "../json/values";
import { newerVersion } from "./children";
import { ask } from "./server";
import { currentDocument, useEditor, view } from "./store";

const PAUSE_MS = 250;
const RETRY_MS = 3000;

interface Issue {
  path: string;
  field: string | null;
  message: string;
}

export interface Finding extends Problem {
  /** A step's id, or `START` or `END`. */
  id: string;
  label: string;
  /** The pointer from the step, or for `START` and `END` from the document, to the field. */
  field: string;
}

export const useChecks = create<{ findings: Finding[]; checked?: JsonObject }>(() => ({ findings: [] }));

function fieldNaming(step: Step, schemaId: string): string {
  if (step.node.out === schemaId) return "/out";
  return step.form === "Escalate" ? "/review/form" : "/verify/out";
}

function placeOf(document: JsonObject, issue: Issue): Omit<Finding, keyof Problem> {
  const outline = outlineOf(document);
  const pointer = issue.field ? `${issue.path}/${issue.field}` : issue.path;
  const at = (step: Step, field: string) => ({ id: step.id, label: labelOf(step), field });
  const isAbout = (home: string, id: string) => isWithin(pointer, schemaPointer(home, id));
  for (const step of pointer.includes("/schemas/") ? outline.steps : []) {
    const id = namesIn(step.node, "schema").find((id) => isAbout(step.home, id));
    if (id) return at(step, fieldNaming(step, id));
  }
  const step = stepAround(outline, pointer);
  if (step) return at(step, pointer.slice(step.pointer.length));
  const [end, start] = [
    { id: END, label: "Result" },
    { id: START, label: "Start" },
  ];
  if (isAbout("", asText(asObject(document.output).schemaId))) return { ...end, field: "/output/schemaId" };
  if (isAbout("", asText(asObject(document.input).schemaId))) return { ...start, field: "/input/schemaId" };
  return { ...(isWithin(pointer, "/output") ? end : start), field: pointer };
}

function outdatedChildren(document: JsonObject): Issue[] {
  return outlineOf(document).steps.flatMap((step) => {
    const newer = step.home ? undefined : newerVersion(step.node, useEditor.getState().catalog.workflows);
    const message = `“${newer?.title}” has a newer version, ${newer?.version}.`;
    return newer ? [{ path: step.pointer, field: "workflow", message }] : [];
  });
}

function show(document: JsonObject, report: { issues: Issue[]; warnings: Issue[] }): void {
  const found = (severity: Problem["severity"]) => (issue: Issue) => ({
    ...placeOf(document, issue),
    severity,
    message: issue.message,
  });
  const warnings = [...report.warnings, ...outdatedChildren(document)];
  const findings = [...report.issues.map(found("error")), ...warnings.map(found("warning"))];
  const problems = new Map<string, Problem[]>();
  for (const finding of findings) {
    const step = outlineOf(document).byId.get(finding.id);
    // A child workflow is usually folded, so it wears the problems of its steps.
    const children = step ? ownersOf(step.lane).filter((owner) => owner.form === "Workflow") : [];
    for (const { id } of [finding, ...children]) problems.set(id, [...(problems.get(id) ?? []), finding]);
  }
  view.setState({ problems });
  useChecks.setState({ findings, checked: document });
}

export function keepChecking(): void {
  let timer: number | undefined;
  let busy = false;
  const checkIn = (ms: number) => {
    clearTimeout(timer);
    timer = setTimeout(check, ms);
  };

  async function check() {
    if (busy) return checkIn(PAUSE_MS);
    const document = currentDocument();
    busy = true;
    await ask<Parameters<typeof show>[1]>("check", { document }).then(
      (report) => show(document, report),
      () => checkIn(RETRY_MS),
    );
    busy = false;
  }

  useEditor.subscribe(({ document, catalog }, before) => {
    if (document !== before.document || catalog !== before.catalog) checkIn(PAUSE_MS);
  });
  checkIn(0);
}
