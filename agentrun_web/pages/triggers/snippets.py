"""Code that starts a workflow, to copy and run as it is."""

import re
import shlex
from textwrap import indent

from django.conf import settings

from agentrun_web.language import codec
from agentrun_web.language.codec import Json, JsonObject
from agentrun_web.language.files import files_in, is_file, with_files_as
from agentrun_web.language.paths import ABSENT, resolve
from agentrun_web.language.samples import sample_of
from agentrun_web.language.schemas import misfits
from agentrun_web.language.values import is_number
from agentrun_web.triggers.fields import Field, assembled, fields_of

_THE_FILE = "\0the file\0"


def example_input(schema: JsonObject) -> JsonObject:
    sample = sample_of(schema)
    sample = sample if isinstance(sample, dict) else {}
    values = ((field.keys, _example(field, sample)) for field in fields_of(schema))
    readable = assembled((keys, value) for keys, value in values if value is not ABSENT)
    return sample if misfits(schema, readable) else readable


def _example(field: Field, sample: JsonObject) -> Json:
    examples = field.schema.get("examples")
    if isinstance(examples, list) and examples:
        return examples[0]
    value = field.schema.get("default", resolve(sample, field.path))
    if value != "x" and not is_number(value):
        return value
    friendlier = field.label if value == "x" else 1
    return value if "default" in field.schema or misfits(field.schema, friendlier) else friendlier


def _api() -> str:
    return f"{settings.PUBLIC_URL}/api/v1"


def curl(slug: str, run_input: JsonObject) -> str:
    token = '-H "Authorization: Bearer $AGENTRUN_TOKEN"'
    body = codec.encode({"input": with_files_as(run_input, lambda _: _THE_FILE)}, indent=2).decode()
    data = '"$FILE"'.join(map(shlex.quote, body.split(codec.encode(_THE_FILE).decode())))
    upload = f"FILE=$(curl -sS {_api()}/files \\\n  {token} \\\n  -F file=@document.pdf)\n\n"
    return (upload if any(files_in(run_input)) else "") + (
        f'curl -sS "{_api()}/workflows/{slug}/runs?wait=60" \\\n'
        f"  {token} \\\n"
        '  -H "Content-Type: application/json" \\\n'
        f"  -d {data}"
    )


def python(slug: str, run_input: JsonObject) -> str:
    upload = (
        'with open("document.pdf", "rb") as content:\n'
        '    reply = requests.post(f"{api}/files", headers=headers, files={"file": content})\n'
        "file = reply.json()\n"
    )
    return (
        "import os\n\nimport requests\n\n"
        f'api = "{_api()}"\n'
        'headers = {"Authorization": "Bearer " + os.environ["AGENTRUN_TOKEN"]}\n'
        f"{upload if any(files_in(run_input)) else ''}"
        f"values = {_literal(run_input)}\n"
        "reply = requests.post(\n"
        f'    f"{{api}}/workflows/{slug}/runs?wait=60",\n'
        "    headers=headers,\n"
        '    json={"input": values},\n'
        ")\n"
        "print(reply.text)"
    )


def _literal(value: Json) -> str:
    if is_file(value):
        return "file"
    if not value or not isinstance(value, dict | list):
        is_plain = (
            isinstance(value, str) and re.fullmatch(r'[^"\\]*', value) and value.isprintable()
        )
        return f'"{value}"' if is_plain else repr(value)
    if isinstance(value, list):
        members, ends = [_literal(member) for member in value], "[]"
    else:
        members, ends = [f"{_literal(key)}: {_literal(one)}" for key, one in value.items()], "{}"
    lines = indent("".join(f"{member},\n" for member in members), "    ")
    return f"{ends[0]}\n{lines}{ends[1]}"


def mcp_client() -> str:
    server = {
        "type": "http",
        "url": f"{settings.PUBLIC_URL}/mcp",
        "headers": {"Authorization": "Bearer YOUR_TOKEN"},
    }
    return codec.encode({"mcpServers": {"agentrun": server}}, indent=2).decode()
