// Drafts save themselves. Until the server has an edit, this browser keeps it.
import { create } from "zustand";
import { inheritIds, outlineOf } from "../document/outline";
import { parse, stringify } from "../json/codec";
import { asObject, asText, entriesOf, isObject, objectFrom } from "../json/values";
import type { JsonObject } from "../json/values";
import { Refusal, SIGNED_OUT, UNREACHABLE, ask, page } from "./server";
import type { StoredDraft } from "./server";
import { currentDocument, edit, tell, useEditor } from "./store";

const PAUSE_MS = 500;
const RETRY_MS = 3000;
const BACKUPS = `agentrun-draft:${page.user}:${page.slug}:`;

interface Saving {
  state: "saved" | "saving" | "offline" | "refused" | "conflict";
  message?: string;
  theirs?: StoredDraft;
  /** The version that the draft began from, and the newest one. */
  base: number;
  latest: number;
}

export const useSaving = create<Saving>(() => ({ state: "saved", base: 0, latest: page.latest }));

let writer = [...crypto.getRandomValues(new Uint32Array(3))].map((part) => part.toString(36)).join("");
let revision = 0;
let edits = 0;
let savedEdits = 0;
let backedUp = true;
let timer: number | undefined;
let underWay = Promise.resolve();

function unsaved(): JsonObject {
  const { document, sampleInput, pins } = useEditor.getState();
  const pinned = outlineOf(document).steps.map((step) => [step.pointer, pins.get(step.id)] as const);
  const trial = { input: sampleInput, pins: objectFrom(pinned) };
  return { document, trial, revision, base: useSaving.getState().base, writer };
}

function backUp(): void {
  try {
    if (edits === savedEdits) localStorage.removeItem(BACKUPS + writer);
    else localStorage.setItem(BACKUPS + writer, stringify(unsaved()));
    sessionStorage.setItem(BACKUPS, writer);
    backedUp = true;
  } catch {
    backedUp = false;
  }
}

function takeUp(draft: StoredDraft): void {
  const { byPointer } = outlineOf(draft.document);
  const pins = entriesOf(draft.trial.pins).flatMap(([pointer, entry]) => {
    const step = byPointer.get(pointer);
    return step && isObject(entry) ? [[step.id, entry] as const] : [];
  });
  revision = draft.revision;
  useEditor.setState({ document: draft.document, sampleInput: draft.trial.input, pins: new Map(pins) });
  useSaving.setState({ base: draft.base });
}

async function send(overwrite: boolean): Promise<void> {
  if (edits === savedEdits || (useSaving.getState().theirs && !overwrite)) return;
  const sent = edits;
  try {
    ({ revision } = await ask<{ revision: number }>("draft", { ...unsaved(), overwrite }));
    savedEdits = sent;
    useSaving.setState({ state: edits === sent ? "saved" : "saving", theirs: undefined, message: undefined });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const { status, message, facts } = error;
    if (facts.theirs) useSaving.setState({ state: "conflict", theirs: facts.theirs as StoredDraft });
    else useSaving.setState({ state: status === UNREACHABLE ? "offline" : "refused", message });
    if (status === UNREACHABLE || status === SIGNED_OUT) saveIn(RETRY_MS);
  }
  backUp();
}

/** One save at a time, so that each knows the revision before it. */
export function save(overwrite = false): Promise<void> {
  clearTimeout(timer);
  return (underWay = underWay.then(() => send(overwrite)));
}

function saveIn(ms: number): void {
  clearTimeout(timer);
  timer = setTimeout(save, ms);
}

function noteEdit(): void {
  edits++;
  if (useSaving.getState().state === "saved") useSaving.setState({ state: "saving" });
  saveIn(PAUSE_MS);
}

export const keepMine = () => save(true);

export async function takeTheirs(): Promise<void> {
  // Refused once more, which shelves what was typed since the first refusal.
  useSaving.setState({ theirs: undefined });
  await save();
  const { theirs } = useSaving.getState();
  if (!theirs) return;
  edit(() => inheritIds(theirs.document, currentDocument()));
  takeUp(theirs);
  savedEdits = edits;
  useSaving.setState({ state: "saved", theirs: undefined });
  backUp();
}

/** This tab's own backup if it has one, and otherwise one that a closed tab left. */
function findBackup(): StoredDraft | undefined {
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(BACKUPS));
    const key = keys.find((one) => one === BACKUPS + sessionStorage.getItem(BACKUPS)) ?? keys[0];
    return key ? (asObject(parse(localStorage.getItem(key)!)) as StoredDraft) : undefined;
  } catch {
    return undefined;
  }
}

export function openDraft(): void {
  const backup = findBackup();
  takeUp(backup ?? (parse(page.draft) as StoredDraft));
  if (backup) void resume(asText(backup.writer));
  useEditor.subscribe((state, before) => {
    if ((["document", "sampleInput", "pins"] as const).some((part) => state[part] !== before[part]))
      noteEdit();
  });
  const leaving = () => edits !== savedEdits && backUp();
  setInterval(leaving, 1000);
  addEventListener("pagehide", leaving);
  addEventListener("online", () => void save());
  addEventListener("beforeunload", (event) => {
    leaving();
    if (!backedUp && edits !== savedEdits) event.preventDefault();
  });
}

async function resume(formerWriter: string): Promise<void> {
  // The first save is sent in the former tab's name, since that tab's last save may have arrived.
  const ownName = writer;
  writer = formerWriter;
  noteEdit();
  await save();
  localStorage.removeItem(BACKUPS + formerWriter);
  if (useSaving.getState().state !== "offline") writer = ownName;
  backUp();
  tell("Your unsaved changes have been brought back.");
}
