"""A workflow of 300 steps whose test run keeps going, and how much the editor fetches."""

import gzip

from tests.support.build import chain, flow, put

STEPS = 300
MOST_JAVASCRIPT_KB = 400


def large_workflow():
    def group(n):
        twice = {"op": "multiply", "args": [f"{{a{n}}}", 2]}
        inner = chain(
            {"node": "compute", "label": f"Twice {n}", "formula": twice, "as": f"b{n}"},
            {"node": "wait", "label": f"Pause {n}", "timeout_s": 0.5, "as": f"c{n}"},
        )
        when = {"predicate": "compare", "left": f"{{a{n}}}", "op": ">=", "right": 0}
        gate = {"node": "if", "label": f"Gate {n}", "when": when, "then": inner}
        return [put(f"a{n}", n), gate | {"else": put(f"d{n}", 0)}]

    return flow(*(step for n in range(STEPS // 5) for step in group(n)))


def gzipped_javascript_kb(page):
    addresses = page.evaluate("performance.getEntriesByType('resource').map((one) => one.name)")
    scripts = {address for address in addresses if address.endswith(".js")}
    return sum(len(gzip.compress(page.request.get(one).body())) for one in scripts) / 1000
