"""Writes documents in each format that Rubrika reads, with other libraries than those that read them."""

import csv
import gzip
import json
import re
import zipfile
from email.message import EmailMessage
from xml.sax.saxutils import escape

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def records(documents):
    return [{"id": d.id, "title": d.title, "text": d.text, "labels": list(d.labels)} for d in documents]


def rows(documents):
    return [
        ["id", "title", "text", "labels"],
        *([d.id, d.title, d.text, "|".join(d.labels)] for d in documents),
    ]


def write_jsonl(documents, path):
    lines = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records(documents))
    path.write_bytes(gzip.compress(lines.encode(), 1) if path.suffix == ".gz" else lines.encode())


def write_json(documents, path):
    path.write_text(json.dumps(records(documents)), encoding="utf-8")


def write_csv(documents, path):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter="\t" if path.suffix == ".tsv" else ",").writerows(rows(documents))


def write_sheets(sheets, path):
    import openpyxl

    book = openpyxl.Workbook(write_only=True)
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        for row in cells:
            sheet.append(row)
    book.save(path)
    return path


def write_xlsx(documents, path):
    write_sheets({"Sheet1": rows(documents)}, path)


def write_parquet(documents, path):
    import polars as pl

    pl.DataFrame(records(documents)).write_parquet(path, row_group_size=2000)


def write_annif(documents, path):
    lines = (
        " ".join(d.text.split()) + "\t" + " ".join(f"<{label}>" for label in d.labels) for d in documents
    )
    path.write_text("\n".join(lines), encoding="utf-8")


def write_fasttext(documents, path):
    lines = (" ".join([*(f"__label__{label}" for label in d.labels), *d.text.split()]) for d in documents)
    path.write_text("\n".join(lines), encoding="utf-8")


def marc_record(id_, *fields):
    """Each field is a tag, then codes and values in turn; a tag may end in its first indicator."""
    from pymarc import Field, Indicators, Record, Subfield

    record = Record(force_utf8=True)
    record.add_field(Field("001", data=id_))
    for tag, *parts in fields:
        if tag < "010":
            record.add_field(Field(tag, data=parts[0]))
        else:
            subfields = list(map(Subfield, parts[::2], parts[1::2]))
            record.add_field(Field(tag[:3], Indicators(tag[3:] or " ", " "), subfields))
    return record


def write_marc_records(items, path):
    import pymarc

    with path.open("wb") as file:
        writer = (pymarc.XMLWriter if path.suffix == ".xml" else pymarc.MARCWriter)(file)
        for record in items:
            writer.write(record)
        writer.close(close_fh=False)
    return path


def write_marc(documents, path):
    def record(d):
        subjects = (("650", "a", label) for label in d.labels)
        return marc_record(d.id, ("245", "a", d.title), ("520", "a", d.text[:2400]), *subjects)

    write_marc_records(map(record, documents), path)


def story(id_, title, body, topics=(), side="TRAIN", indexed="YES"):
    labels = "".join(f"<D>{escape(topic)}</D>" for topic in topics)
    return (
        f'<REUTERS TOPICS="{indexed}" LEWISSPLIT="{side}" OLDID="0" NEWID="{id_}">\n'
        f"<DATE> 3-MAR-1987 09:15:05.40</DATE>\n<TOPICS>{labels}</TOPICS>\n<PLACES><D>uk</D></PLACES>\n"
        f"<TEXT>&#2;\n<TITLE>{escape(title)}</TITLE>\n<DATELINE> LONDON - </DATELINE>"
        f"<BODY>{escape(body)}\n&#3;</BODY></TEXT>\n</REUTERS>\n"
    )


def write_reuters(documents, path):
    stories = "".join(story(d.id, d.title, d.text, d.labels) for d in documents)
    path.write_text(f"<LEWIS>\n{stories}</LEWIS>\n", encoding="utf-8")


def mail_bytes(document):
    message = EmailMessage()
    message["From"], message["Subject"] = "desk@example.org", " ".join(document.title.split())
    message.set_content(document.text)
    return message.as_bytes()


def write_docx_body(body, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "word/document.xml", f'<w:document xmlns:w="{WORD}"><w:body>{body}</w:body></w:document>'
        )
    return path


def write_pdf_lines(lines, path, title="", heading=""):
    """One page in Helvetica. Without lines it has no text, like a scan."""
    content = (
        f"BT 8 TL 20 820 Td /F1 12 Tf ({heading}) Tj /F1 6 Tf 0 -20 Td "
        + " ".join(f"<{line.encode('cp1252', 'ignore').hex()}> '" for line in lines)
        + " ET"
    )
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents 4 0 R /Resources << /Font << /F1 "
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >> >> >> >>",
        f"<< /Length {len(content)} >>\nstream\n{content}\nendstream",
        f"<< /Title ({title}) >>",
    ]
    data, index = "%PDF-1.4\n", "xref\n0 6\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        index += f"{len(data):010} 00000 n \n"
        data += f"{number} 0 obj\n{body}\nendobj\n"
    path.write_bytes(
        f"{data}{index}trailer << /Size 6 /Root 1 0 R /Info 5 0 R >>\nstartxref\n{len(data)}\n%%EOF".encode()
    )
    return path


def write_document(document, path):
    lines = document.text.splitlines()
    match path.suffix:
        case ".txt":
            path.write_text(document.text, encoding="utf-8")
        case ".html":
            body = "".join(f"<p>{escape(line)}</p>" for line in lines)
            path.write_text(f'<nav><a href="/">Home</a></nav><main>{body}</main>', encoding="utf-8")
        case ".docx":
            write_docx_body(
                "".join(f"<w:p><w:r><w:t>{escape(line)}</w:t></w:r></w:p>" for line in lines), path
            )
        case ".eml":
            path.write_bytes(mail_bytes(document))
        case ".pdf":
            write_pdf_lines(lines, path)


def write_folder(documents, path):
    """Write each document under its first label. A folder called `pdf` gets PDFs."""
    for number, document in enumerate(documents):
        (path / document.labels[0]).mkdir(parents=True, exist_ok=True)
        write_document(document, path / document.labels[0] / f"{number:06}.{path.name}")


def write_ris(documents, path):
    def record(one):
        pairs = [("TY", "BOOK"), ("ID", one.id), ("TI", one.title), ("AB", one.text)]
        pairs += [*(("KW", label) for label in one.labels), ("ER", "")]
        return "".join(f"{tag}  - {' '.join(value.split())}\n" for tag, value in pairs)

    path.write_text("\n".join(map(record, documents)), "utf-8")


def write_bibtex(documents, path):
    def entry(number, one):
        fields = {"title": one.title, "abstract": one.text, "keywords": "; ".join(one.labels)}
        plain = {name: re.sub(r"[{}@\\]", "", value) for name, value in fields.items()}
        return f"@book{{b{number},\n" + "".join(f"  {k} = {{{v}}},\n" for k, v in plain.items()) + "}\n"

    path.write_text("\n".join(entry(*pair) for pair in enumerate(documents)), "utf-8")


def write_dublin_core(documents, path):
    def record(one):
        pairs = [("identifier", one.id), ("title", one.title), ("description", one.text)]
        pairs += [("subject", label) for label in one.labels]
        return f"<book>{''.join(f'<dc:{tag}>{escape(value)}</dc:{tag}>' for tag, value in pairs)}</book>\n"

    start = '<books xmlns:dc="http://purl.org/dc/elements/1.1/">'
    path.write_text(f"{start}{''.join(map(record, documents))}</books>", "utf-8")


RECORDS = {"corpus.ris": write_ris, "corpus.bib": write_bibtex, "dublin-core.xml": write_dublin_core}
WITH_IDS = {
    "corpus.jsonl": write_jsonl,
    "corpus.jsonl.gz": write_jsonl,
    "corpus.json": write_json,
    "corpus.csv": write_csv,
    "corpus.tsv": write_csv,
    "corpus.xlsx": write_xlsx,
    "corpus.parquet": write_parquet,
    "corpus.mrc": write_marc,
    "marc.xml": write_marc,
    "reuters.xml": write_reuters,
}
LINES = {"annif.tsv": write_annif, "fasttext.txt": write_fasttext}
FOLDERS = dict.fromkeys(["txt", "html", "docx", "eml", "pdf"], write_folder)
