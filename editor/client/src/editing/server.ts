import { parse, stringify } from "../json/codec";
import { asObject, asText } from "../json/values";
import type { Json, JsonObject } from "../json/values";

export interface StoredDraft extends JsonObject {
  document: JsonObject;
  trial: JsonObject;
  revision: number;
  base: number;
  savedBy: string;
}

export const page: { slug: string; title: string; user: string; latest: number; draft: string } = JSON.parse(
  document.getElementById("opening")!.textContent,
);

export const UNREACHABLE = 0;
export const SIGNED_OUT = 401;

export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly facts: JsonObject = {},
  ) {
    super(message);
  }
}

/** A path without a leading slash is one of this workflow's endpoints. With a body, it is a POST. */
export async function ask<Reply = Json>(path: string, body?: JsonObject | FormData): Promise<Reply> {
  // Read each time, since signing in again changes it.
  const token = /(?:^|; )csrftoken=([^;]*)/.exec(document.cookie)?.[1] ?? "";
  const post = body && {
    method: "POST",
    body: body instanceof FormData ? body : stringify(body),
    headers: { "X-CSRFToken": token },
  };
  const address = path.startsWith("/") ? path : `/editor/workflows/${page.slug}/${path}`;
  let response, text;
  try {
    response = await fetch(address, { ...post, signal: AbortSignal.timeout(60_000) });
    text = await response.text();
  } catch {
    throw new Refusal(UNREACHABLE, "The server cannot be reached.");
  }
  const isJson = response.headers.get("Content-Type")?.includes("json");
  if (response.redirected || (response.status === 403 && !isJson)) {
    throw new Refusal(SIGNED_OUT, "You are signed out. Sign in again in another tab.");
  }
  if (!isJson) throw new Refusal(UNREACHABLE, `The server answered with the error ${response.status}.`);
  const reply = parse(text);
  if (!response.ok) throw new Refusal(response.status, asText(asObject(reply).detail), asObject(reply));
  return reply as Reply;
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));
