"""How long a batch of 10,000 rows takes to be accepted, and how other runs fare while it goes."""

import io
import statistics
import tempfile
import time
from pathlib import Path

from openpyxl import Workbook

from tests.support.invoices import ACME, invoice_flow, make_unique, upload
from tests.support.server import Server, seed

ROWS = 10_000
ROUNDS = 3
TARGET_S = 5.0
HEADING = ["supplier", "number", "amount", "due", "urgent"]
TABLE = [[f"Supplier {n % 97}", f"{n:07}", n / 4, "2026-01-31", "yes"] for n in range(ROWS)]


def as_csv():
    return "\n".join(",".join(map(str, row)) for row in [HEADING, *TABLE])


def as_xlsx():
    book = Workbook()
    for row in [HEADING, *TABLE]:
        book.active.append(row)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def seconds(work, *arguments):
    began = time.perf_counter()
    return work(*arguments), time.perf_counter() - began


def measure(api, name, content, *, is_unique=False):
    other, accepting, whole, beside = api.publish(invoice_flow()), [], [], []
    for _ in range(ROUNDS):
        slug = api.publish(invoice_flow())
        if is_unique:
            make_unique(api, slug)
        reply, took = seconds(upload, api, slug, content)
        accepting.append(took)
        began, last = time.perf_counter(), f"/runs/{reply.json()['runs'][-1]}"
        while api.ok("GET", last)["status"] != "complete":
            beside.append(seconds(api.start, other, ACME)[1] * 1000)
            time.sleep(0.1)
        counts = api.ok("GET", f"/batches/{reply.json()['id']}?wait=60")["counts"]
        assert counts["complete"] == ROWS, counts
        whole.append(time.perf_counter() - began)
    print(
        f"{name}: accepted in {statistics.median(accepting):.2f} s (at most {max(accepting):.2f}, "
        f"target {TARGET_S}); all rows done in {statistics.median(whole):.0f} s; another run took "
        f"{statistics.median(beside):.0f} ms (at most {max(beside):.0f})",
        flush=True,
    )


def main():
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary) / "data"
        server = Server(folder, seed(folder)).start()
        try:
            measure(server.api(), "CSV", as_csv())
            measure(server.api(), "XLSX, unique references", as_xlsx(), is_unique=True)
        finally:
            server.kill()


if __name__ == "__main__":
    main()
