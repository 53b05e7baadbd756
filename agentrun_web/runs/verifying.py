"""Checking an exported run, with no Django, database or network.

The signature covers the statement. The statement holds the document's digest and the hash of each
event, and an event's hash covers its payload. So nothing in the file goes unchecked.
"""

import hashlib
import json
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from agentrun_web.language import codec
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.runs import chain

FORMAT = "agentrun-run/1"

_EPOCH = datetime.fromtimestamp(0, UTC)
_SECTIONS = {"format", "statement", "signature", "document", "events", "largeValues"}
_HEADER = {"seq", "at", "type", "label", "executionPath", "request", "digest"}
# What reading a value of the wrong shape raises.
_MISSHAPEN = (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError)


@dataclass(eq=False)
class Unproven(Exception):
    message: str
    record: int | None = None
    """The `seq` of the first bad event, if the fault is in one."""
    key: str | None = None
    """The fingerprint of the signing key, if the signature itself is good."""


@dataclass
class Proof:
    key: str
    statement: JsonObject


def fingerprint(public_key: bytes) -> str:
    return hashlib.sha256(public_key).hexdigest()


def time_text(at_us: int) -> str:
    return (_EPOCH + timedelta(microseconds=at_us)).isoformat(timespec="microseconds")


def verify(source: bytes, expected_key: str | None = None) -> Proof:
    export = _read(source)
    key = _signer(export)
    try:
        if expected_key is not None and expected_key.strip().lower() != key:
            raise Unproven(f"It was signed with another key than {expected_key}.")
        _check_events(export)
        if _digest_of_document(export["document"]) != export["statement"]["documentDigest"]:
            raise Unproven("The workflow document was altered.")
    except Unproven as fault:
        fault.key = key
        raise
    return Proof(key, export["statement"])


def _read(source: bytes) -> JsonObject:
    try:
        export = json.loads(source, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise Unproven(f"The file is not whole JSON: {error}.") from None
    if not isinstance(export, dict) or export.get("format") != FORMAT:
        raise Unproven(f'This is not an exported run: its "format" is not "{FORMAT}".')
    if odd := sorted(_SECTIONS ^ export.keys()):
        raise Unproven(f'The section "{odd[0]}" was {"added" if odd[0] in export else "removed"}.')
    if not isinstance(export["events"], list) or not isinstance(export["largeValues"], dict):
        raise Unproven("The events or the large values were replaced.")
    return export


def _without_repeats(members: list[tuple[str, Json]]) -> JsonObject:
    """A person would read the first of two like-named members, and the check only the last."""
    found: JsonObject = {}
    for name, value in members:
        if name in found:
            raise Unproven(f"The file was altered: one object has {name!r} twice.")
        found[name] = value
    return found


def _signer(export: JsonObject) -> str:
    try:
        signature = export["signature"]
        public_key, value = (bytes.fromhex(signature[name]) for name in ("publicKey", "value"))
        Ed25519PublicKey.from_public_bytes(public_key).verify(
            value, codec.encode(export["statement"])
        )
        if len(signature) == 2 and export["statement"]["hashes"][0]:
            return fingerprint(public_key)
    except (InvalidSignature, *_MISSHAPEN):
        pass
    raise Unproven("The signature does not match: it or the statement was altered.")


def _digest_of_document(document: Json) -> str | None:
    try:
        return hashlib.sha256(codec.encode(document)).hexdigest()
    except ValueError:
        return None


def _check_events(export: JsonObject) -> None:
    statement, records = export["statement"], export["events"]
    numbers = [record.get("seq") if isinstance(record, dict) else None for record in records]
    large = _LargeValues(export["largeValues"])
    previous = chain.NO_HASH
    for seq, signed in enumerate(statement["hashes"], 1):
        if seq > len(records):
            raise Unproven(f"Record {seq} is missing.", seq)
        try:
            previous = _link(previous, records[seq - 1], statement, large)
        except _MISSHAPEN:
            previous = chain.NO_HASH
        if previous.hex() != signed:
            raise Unproven(f"Record {seq} {_what_befell(seq, numbers)}.", seq)
    if (extra := len(statement["hashes"]) + 1) <= len(records):
        raise Unproven(f"Record {extra} was added.", extra)
    if export["largeValues"].keys() - large.used.keys():
        raise Unproven("A large value was added that no record holds.")


def _what_befell(seq: int, numbers: list[Json]) -> str:
    if numbers[seq - 1] == seq:
        return "was altered"
    if seq in numbers:
        return "is out of order"
    return "is missing" if numbers[seq : seq + 1] != [seq + 1] else "was altered"


class _LargeValues:
    def __init__(self, stored: JsonObject) -> None:
        self._stored = stored
        self.used: JsonObject = {}

    def filled(self, holder: JsonObject, name: str, others: set[str]) -> Json:
        """`holder[name]`, with the large values put back where it has null for them."""
        if holder.keys() - others != {name} | ({"large"} if holder.get("large") else set()):
            raise ValueError("a member was added or removed")
        value = holder[name]
        for place, digest in holder.get("large", ()):
            if value[place] is not None:
                raise ValueError("something stands in a large value's place")
            if digest not in self.used:
                self.used[digest] = self.filled(self._stored[digest], "value", set())
            value[place] = self.used[digest]
        return value


def _link(previous: bytes, record: JsonObject, statement: JsonObject, large: _LargeValues) -> bytes:
    digest = bytes.fromhex(record["digest"])
    if statement["erasure"]:
        if record.keys() != _HEADER:
            raise ValueError("an erased record has a payload")
    else:
        payload = codec.encode(large.filled(record, "detail", _HEADER))
        if chain.digester(bytes.fromhex(statement["payloadKey"]))(payload) != digest:
            raise ValueError("the payload differs")
    at_us = (datetime.fromisoformat(record["at"]) - _EPOCH) // timedelta(microseconds=1)
    if time_text(at_us) != record["at"]:
        raise ValueError("the time is written in another way")
    place = (record[name] for name in ("type", "label", "executionPath", "request"))
    return chain.link(previous, (statement["run"], record["seq"], at_us, *place), digest)
