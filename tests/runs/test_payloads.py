from hypothesis import given
from hypothesis import strategies as st

from agentrun_web.language import codec
from agentrun_web.runs.chain import digester
from agentrun_web.runs.payloads import LARGE_BYTES, join, split

_AWKWARD = st.sampled_from(["[", "]", '"', '""', '[""]', "\\", ",", ":", "\0", "é", "a"])
_SHORT = st.lists(_AWKWARD, max_size=4).map("".join)
_TEXT = _SHORT | st.builds(str.__mul__, _AWKWARD, st.sampled_from([250, 400, 3000]))
_VALUES = st.recursive(
    _TEXT | st.none() | st.integers() | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_SHORT, inner, max_size=4),
)


@given(st.dictionaries(_SHORT, _VALUES, min_size=1, max_size=4), _SHORT, _SHORT)
def test_a_payload_comes_back_whole_and_holds_no_large_value_itself(others, name, neighbour):
    for value in (others, {"before": neighbour, name: [others] * 9, "after": neighbour}):
        parts = {}
        stored = split(value, codec.encode(value), digester(b"key"), lambda digest: False, parts)

        def part(digest, parts=parts):
            return join(parts[digest], part)

        assert codec.encode(join(stored, part)) == codec.encode(value)
        kept = codec.decode(stored.payload).values()
        assert all(len(codec.encode(member)) < LARGE_BYTES for member in kept)
