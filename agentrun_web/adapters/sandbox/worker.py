"""A process that runs JavaScript. It is started as a script, and imports nothing of the product.

A request is `[action, source]` and then the arguments. The reply is `R` + JSON or `E` + a message.
"""

import json
import resource
import signal
import sys
from multiprocessing.connection import Connection

import quickjs

_HEAP_BYTES = 256 * 2**20
_PROCESS_BYTES = 1024 * 2**20

# Integers that a double cannot hold travel as {"\0big": "digits"}, and are BigInts inside.
_PRELUDE = """
(() => {
  const RealDate = Date, {parse, stringify} = JSON;
  const noClock = () => { throw new Error("code has no clock; use a formula's now") };
  RealDate.now = noClock;
  globalThis.Date = RealDate.prototype.constructor = new Proxy(RealDate, {
    apply: noClock,
    construct: (target, parts) => (parts.length ? new target(...parts) : noClock()),
  });
  delete globalThis.performance;
  globalThis.structuredClone = (value) => parse(stringify(value, write), read);
  const read = (key, value) => (value?.["\\0big"] ? BigInt(value["\\0big"]) : value);
  const write = (key, value) => {
    if (typeof value === "number" && !isFinite(value)) {
      throw new Error(`${key ? `"${key}"` : "the result"} is ${value}, not a finite number`);
    }
    return typeof value === "bigint" ? {"\\0big": String(value)} : value;
  };
  let reply = "Eit never finished";
  const answer = (result) => { reply = "R" + (stringify(result, write) ?? "null") };
  const fail = (error) => { reply = "E" + (error?.message ?? error ?? "out of memory") };
  globalThis.reply = () => reply.toWellFormed();
  return (action, source, text) => {
    try {
      const given = parse(text, text.includes("\\\\u0000big") ? read : undefined);
      source = parse(source);
      if (action.endsWith("statements")) {
        const run = new (async () => {}).constructor("input", source);
        if (action === "statements") run(...given).then(answer).catch(fail);
        else answer(null);
        return;
      }
      const make = new Function(`"use strict"; return (${source.replace(/;\\s*$/, "")}\\n)`);
      if (action !== "function") return answer(null);
      const run = make();
      if (typeof run !== "function") throw new Error("the code is not a function");
      const result = run(...given);
      if (result instanceof Promise) throw new Error("it returned a promise");
      answer(result);
    } catch (error) { fail(error) }
  };
})()
"""


def _execute(action: str, source: str, arguments: str) -> str:
    context = quickjs.Context()
    context.set_memory_limit(_HEAP_BYTES)
    try:
        context.eval(_PRELUDE)(action, json.dumps(source), arguments)
        while action == "statements" and context.execute_pending_job():
            pass
        return str(context.eval("reply()"))
    except (quickjs.JSException, MemoryError, UnicodeError) as error:
        return "E" + (str(error).partition("\n")[0] or "out of memory")


def main(descriptor: int, longest_s: int) -> None:
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (_PROCESS_BYTES, _PROCESS_BYTES))
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = Connection(descriptor)
    parent.send_bytes(b"ready")
    while True:
        try:
            action, source = json.loads(parent.recv_bytes())
            arguments = parent.recv_bytes().decode()
        except EOFError:
            return
        signal.alarm(longest_s)  # ends a runaway even if the parent has died
        parent.send_bytes(_execute(action, source, arguments).encode())
        signal.alarm(0)


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
