"""Formats in which a file is one document."""

import zipfile
from email.message import EmailMessage

import pytest

from rubrika import Document, read_corpus
from rubrika.errors import InputError
from rubrika.inputs import limits
from tests.corpus.writers import mail_bytes, write_docx_body, write_pdf_lines

PAGE = """<!DOCTYPE html><html lang="cs"><head><title> Žito
</title><meta name="keywords" content="obilí"><style>p {}</style></head><body class="has-sidebar">
<header>Daily</header><ul><li><a href="/">Home</a><li><a href="/a">About us</a></ul>
<form><div class="story"><h1>Sklizeň</h1><p>Pše<b>nice</b> a <a href="/z">žito</a> &amp; oves<br>rostou</p>
<script>track()</script><table><tr><td>one<td>two</table></div></form>
<div id="sidebar">Weather</div><footer>Imprint</footer></body></html>"""


def test_html_is_reduced_to_its_main_text(file):
    [page] = read_corpus(file("a.html", PAGE.encode("cp1250")))
    assert page.text == "Sklizeň\nPšenice a žito & oves\nrostou\none\ntwo"
    assert (page.title, page.metadata) == ("Žito", {"language": "cs", "keywords": "obilí"})


def test_all_of_a_page_can_be_kept(file):
    lines = read_corpus(file("a.html", PAGE), keep_all_html=True)[0].text.splitlines()
    assert lines[:3] + lines[-2:] == ["Daily", "Home", "About us", "Weather", "Imprint"]


def test_a_page_that_is_all_menu_keeps_it(file):
    assert read_corpus(file("a.html", "<nav>Only this</nav>"))[0].text == "Only this"


def test_html_nesting_is_limited(file):
    assert read_corpus(file("a.html", "<font>" * 1000 + "text" + "<p>" * 9000))[0].text == "text"
    with pytest.raises(InputError, match="limit of 5,000 levels"):
        read_corpus(file("a.html", "<div>" * 100_000))


def test_a_word_broken_across_lines_of_a_pdf_is_joined(tmp_path):
    assert (
        "harvest" in read_corpus(write_pdf_lines(["A good har-", "vest of rye"], tmp_path / "a.pdf"))[0].text
    )


def test_docx_keeps_what_a_reader_sees(tmp_path):
    body = (
        "<w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr><w:r><w:t>Whe</w:t></w:r>"
        "<w:hyperlink><w:r><w:t>at</w:t><w:tab/><w:t>rose</w:t></w:r></w:hyperlink>"
        "<w:del><w:r><w:delText>fell</w:delText></w:r></w:del><w:r><w:instrText>PAGE</w:instrText></w:r></w:p>"
        "<w:tbl><w:tr><w:tc><w:p><w:r><w:t>Cell</w:t></w:r></w:p></w:tc></w:tr></w:tbl>"
    )
    assert read_corpus(write_docx_body(body, tmp_path / "a.docx"))[0].text == "Wheat\trose\nCell"


def test_odt(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.odt", "w") as archive:
        content = '<d xmlns:t="u:t"><t:h>Rye</t:h><t:p>A <t:span>good</t:span><t:s/>year</t:p></d>'
        archive.writestr("content.xml", content)
    assert read_corpus(tmp_path / "a.odt")[0].text == "Rye\nA good year"


def test_an_email_in_html_with_an_attachment(file):
    message = EmailMessage()
    message["Subject"], message["From"] = "Нефть", "desk@example.org"
    message["Date"] = "Mon, 25 Mar 2024 10:00:00 +0100"
    message.set_content("<p>Цена <b>упала</b></p>", subtype="html", charset="koi8-r", cte="base64")
    message.add_attachment("Not this", filename="notes.txt")
    [mail] = read_corpus(file("message", message.as_bytes()))
    assert (mail.title, mail.text) == ("Нефть", "Цена упала")
    assert mail.metadata == {"author": "desk@example.org", "date": "2024-03-25T10:00:00+01:00"}


def test_an_email_that_does_not_declare_its_code_page(file):
    [mail] = read_corpus(file("a.eml", "Subject: Цена на нефть\n\nУрожай зерна\n".encode("cp1251")))
    assert (mail.title, mail.text) == ("Цена на нефть", "Урожай зерна")


def test_a_mailbox_under_a_folder(file, tmp_path):
    envelope = b"From desk@example.org Mon Mar 25 10:00:00 2024\n"
    messages = [mail_bytes(Document("", text, title="News")) for text in ("One\nFrom now on", "Two")]
    file("oil/a.mbox", b"".join(envelope + message + b"\n" for message in messages))
    assert [(d.id, d.text, d.labels) for d in read_corpus(tmp_path)] == [
        ("oil/a.mbox:1", "One\nFrom now on", ("oil",)),
        ("oil/a.mbox:2", "Two", ("oil",)),
    ]


def test_a_documents_size_is_limited(file):
    path = file("a.txt", "wheat " * 20_000)
    with path.open("ab") as sparse:
        sparse.truncate(limits.DOCUMENT_BYTES + 1)
    with pytest.raises(InputError, match="limit of 256 MB for one document"):
        read_corpus(path)


@pytest.mark.parametrize(
    ("stated", "heading", "title"),
    [
        ("Water mills", "A report", "Water mills"),
        ("Microsoft Word - draft3.docx", "Water mills", "Water mills"),
        ("scan_0007", "", ""),
        ("", "", ""),
    ],
)
def test_a_pdf_has_the_title_that_it_states_or_sets_in_large_type(tmp_path, stated, heading, title):
    path = write_pdf_lines(
        ["Rye was ground here until the flood", "of that spring."], tmp_path / "a.pdf", stated, heading
    )
    assert read_corpus(path)[0].title == title
