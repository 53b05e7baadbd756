import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from agentrun_web.adapters.tools.articles import MOST_FILE_BYTES, ArticleError, read_article
from agentrun_web.adapters.tools.search import Index

FAQ = [
    ["Question", "Answer"],
    ["How do I get a refund?", 'Open Billing, then "Refund"; it takes 5 days.'],
    ["Where is my café invoice?", "Under Billing.\nChoose Invoices."],
]


def pdf(*pages, password=None):
    writer = PdfWriter()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font = DictionaryObject({NameObject(key): NameObject(value) for key, value in font.items()})
    for text in pages:
        page = writer.add_blank_page(600, 800)
        fonts = DictionaryObject({NameObject("/F"): font})
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
        content = DecodedStreamObject()
        content.set_data(f"BT /F 12 Tf 50 700 Td ({text}) Tj ET".encode())
        page.replace_contents(content)
    if password:
        writer.encrypt(password)
    writer.write(file := io.BytesIO())
    return file.getvalue()


def table(rows, **dialect):
    csv.writer(file := io.StringIO(), **dialect).writerows(rows)
    return file.getvalue()


def texts(name, content):
    return [(passage["title"], passage["text"]) for passage in read_article(name, content)]


def test_markdown_is_cut_at_headings_but_not_inside_code():
    text = "---\ntags: x\n---\n# Refunds\nFive days.\n```\n# a comment\n```\nLimits\n---\nTen."
    assert texts("a.md", text.encode()) == [
        ("Refunds", "Five days.\n```\n# a comment\n```"),
        ("Limits", "Ten."),
    ]


def test_html_gives_what_a_reader_sees_in_its_declared_encoding():
    page = """<meta charset="windows-1252"><title>Help</title><style>p {}</style><nav>Home</nav>
        <h1>Caf&eacute;</h1><!-- draft --><p>It costs <b>5</b> €.<script>x()</script><li>Daily"""
    [(title, text)] = texts("a.html", page.encode("cp1252"))
    assert (title, text.split()) == ("Café", ["It", "costs", "5", "€.", "Daily"])


def test_a_pdfs_passages_name_their_page():
    assert read_article("Terms.PDF", pdf("Refunds take five days.", "", "No pets.")) == [
        {"title": "Terms", "source": "Terms.PDF, page 1", "text": "Refunds take five days."},
        {"title": "Terms", "source": "Terms.PDF, page 3", "text": "No pets."},
    ]


@pytest.mark.parametrize(
    "saved",
    [
        table(FAQ),
        "\ufeff" + table(FAQ, delimiter=";"),
        table(FAQ, delimiter="\t", lineterminator="\r", quoting=csv.QUOTE_ALL),
        "sep=;\r\n" + table(FAQ, delimiter=";"),
        table([["Our FAQ", ""], ["", ""], FAQ[0], [], *FAQ[1:], ["", ""]]),
        table([["ANSWER ", " question"], *(row[::-1] for row in FAQ[1:])]),
    ],
    ids=["clean", "semicolons", "tabs", "sep line", "title and gaps", "other order and case"],
)
def test_a_table_reads_the_same_however_it_was_saved(saved):
    assert texts("faq.csv", saved.encode()) == [tuple(row) for row in FAQ[1:]]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.docx", b"PK", "not a Markdown"),
        ("a.txt", b" \n", "no text"),
        ("a.txt", "one\ncafé".encode("cp1252"), "line 2.*UTF-8"),
        ("a.txt", "hello".encode("utf-16"), "UTF-8"),
        ("a.txt", b"x" * (MOST_FILE_BYTES + 1), "larger than 20 MB"),
        ("a.csv", b"Question,Answer\nWhy,Because,really\n", "row 2"),
        ("a.csv", b'Question,Answer\nWhy,"Because\n', "line 2"),
        ("a.pdf", pdf("Hello")[:200], "cannot be read as a PDF"),
        ("a.pdf", pdf(""), "scan"),
        ("a.pdf", pdf("Hello", password="made up"), "password"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_is_named_with_the_cause(name, content, cause):
    with pytest.raises(ArticleError, match=f"^{name} .*{cause}"):
        read_article(name, content)


def test_a_long_answer_in_a_table_is_kept():
    answer = " ".join(["word"] * 40_000)
    found = texts("a.csv", table([FAQ[0], ["Why?", answer]]).encode())
    assert " ".join(text for _, text in found) == answer


@given(st.lists(st.tuples(st.text("abcé好", min_size=1), st.integers(1, 900)), min_size=1))
def test_passages_are_short_and_lose_no_text(paragraphs):
    text = "\n\n".join(" ".join([word] * times) for word, times in paragraphs)
    pieces = [piece for _, piece in texts("a.txt", text.encode())]
    assert "".join("".join(pieces).split()) == "".join(text.split())
    assert max(map(len, pieces)) < 1300


@given(
    st.sampled_from(["a.md", "a.txt", "a.html", "a.csv"]),
    st.lists(
        st.sampled_from([*"<>![\"',;\n\r\0#&-x", "<p", "<![", "&#xD800;", "&#0;", "sep=", "é"])
    ).map("".join),
)
def test_any_text_gives_storable_passages_or_a_clear_error(name, text):
    try:
        passages = read_article(name, text.encode())
    except ArticleError as error:
        assert str(error).startswith(name)
    else:
        assert all(one["text"].encode() and "\0" not in one["text"] for one in passages)


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("How are REFUNDED orders paid?", "Refunds"),
        ("cafe\u0301", "Lunch"),
        ("パスワードを忘れた", "ログイン"),
        ("the of and", None),
        ("zebra", None),
    ],
)
def test_search_finds_the_passage_about_the_question(query, title):
    articles = {
        "Refunds": "A refund reaches your card in five days.",
        "Lunch": "The café opens at noon.",
        "ログイン": "パスワードを再設定してください。",
    }
    index = Index([{"title": name, "source": "a", "text": text} for name, text in articles.items()])
    assert [found["title"] for found in index.search(query, 5)] == ([title] if title else [])
