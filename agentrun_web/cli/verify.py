"""`agentrun verify`: checks an exported run, with no server or data folder."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any


def add_commands(commands: "argparse._SubParsersAction[Any]") -> None:
    verify = commands.add_parser("verify", help="check that an exported run is unaltered")
    verify.add_argument("file", help="the exported run, or - for standard input")
    verify.add_argument("--key", metavar="FINGERPRINT", help="fail unless this key signed it")
    verify.add_argument("--json", action="store_true")
    verify.set_defaults(handler=_verify)


def _verify(arguments: argparse.Namespace) -> int:
    verdict = _verdict(arguments.file, arguments.key)
    if arguments.json:
        print(json.dumps(verdict))
    else:
        print("\n".join(_in_words(verdict, key_was_checked=arguments.key is not None)))
    return 0 if verdict["ok"] else 1


def _verdict(file: str, key: str | None) -> dict[str, Any]:
    from agentrun_web.runs.verifying import Unproven, verify

    try:
        proof = verify(sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes(), key)
    except OSError as error:
        return {"ok": False, "error": f"{file}: {error.strerror}.", "record": None, "key": None}
    except Unproven as fault:
        return {"ok": False, "error": fault.message, "record": fault.record, "key": fault.key}
    told = ("run", "workflow", "version", "status", "test", "erasure", "exportedBy", "exportedAt")
    facts = {name: proof.statement.get(name) for name in told}
    return {"ok": True, "key": proof.key, "records": len(proof.statement["hashes"]), **facts}


def _in_words(verdict: dict[str, Any], *, key_was_checked: bool) -> list[str]:
    signer = [f"Signed by key {verdict['key']}"] if verdict["key"] else []
    if not verdict["ok"]:
        return [f"NOT VERIFIED. {verdict['error']}", *signer]
    version = f"version {verdict['version']}" if verdict["version"] else "a draft"
    lines = [
        f"Verified: all {verdict['records']} records are as they were signed.",
        f"Run {verdict['run']} of {verdict['workflow']}, {version}: {verdict['status']}.",
        f"Exported by {verdict['exportedBy']} at {verdict['exportedAt']}.",
    ]
    if verdict["test"]:
        lines.append("This run was a test, and could not act.")
    if erasure := verdict["erasure"]:
        lines.append(f"Its data was erased by {erasure['by']} at {erasure['at']}.")
    advice = "Anyone can make a key: compare this one with the installation's, or pass --key."
    return [*lines, *signer, *([] if key_was_checked else [advice])]
