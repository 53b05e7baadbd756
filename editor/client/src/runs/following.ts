// A run's events, each once and in order: over its socket, or by asking while that cannot open.
import { parse } from "../json/codec";
import { asList, asObject } from "../json/values";
import { endsRun } from "./progress";
import type { RunEvent } from "./progress";

const POLL_MS = 1000;
const POLLS_BEFORE_NEXT_SOCKET = 5;

export const POLLING_NOTICE =
  "The live connection cannot be opened, so progress is fetched every second instead. " +
  "If this lasts, a proxy may be blocking WebSockets, or AGENTRUN_PUBLIC_URL is not this address.";

/** Returns the function that stops following. */
export function followRun(
  runId: string,
  onEvents: (events: RunEvent[]) => void,
  onPolling: (polling: boolean) => void,
): () => void {
  let after = 0;
  let stopped = false;
  let socket: WebSocket | undefined;
  const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

  function stop() {
    stopped = true;
    socket?.close();
  }

  function receive(frame: string): boolean {
    const events = (asList(asObject(parse(frame)).events) as RunEvent[]).filter((event) => event.seq > after);
    if (stopped || !events.length) return false;
    after = events.at(-1)!.seq;
    onEvents(events);
    if (events.some(endsRun)) {
      onPolling(false);
      stop();
    }
    return true;
  }

  /** Resolves when the socket closes, with whether it had opened. */
  function listen(): Promise<boolean> {
    return new Promise((resolve) => {
      let opened = false;
      socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/ws/runs/${runId}?after=${after}`);
      // Some proxies neither pass the upgrade on nor refuse it.
      const patience = setTimeout(() => socket?.close(), 5000);
      socket.onopen = () => {
        clearTimeout(patience);
        opened = true;
        onPolling(false);
      };
      socket.onmessage = ({ data }) => receive(data);
      socket.onclose = () => {
        clearTimeout(patience);
        resolve(opened);
      };
    });
  }

  async function poll() {
    const response = await fetch(`/editor/runs/${runId}/events?after=${after}`).catch(() => undefined);
    const frame = response?.ok && !response.redirected && (await response.text().catch(() => ""));
    if (!frame || !receive(frame)) await pause(POLL_MS);
  }

  async function follow() {
    while (!stopped) {
      if (await listen()) await pause(300);
      else if (!stopped) {
        onPolling(true);
        for (let count = 0; count < POLLS_BEFORE_NEXT_SOCKET && !stopped; count++) await poll();
      }
    }
  }

  void follow();
  return stop;
}
