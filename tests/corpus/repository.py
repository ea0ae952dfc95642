"""An OAI-PMH 2.0 repository on loopback, with a clock of its own and faults on demand."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit
from xml.sax.saxutils import escape

PAGE = 3
DUBLIN_CORE = (
    '<oai_dc:dc xmlns:oai_dc="http://www.openarchives.org/OAI/2.0/oai_dc/" '
    'xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>{title}</dc:title>'
    "<dc:description>{text}</dc:description></oai_dc:dc>"
)
MARC = (
    '<record xmlns="http://www.loc.gov/MARC21/slim"><leader>00000nam a2200000 i 4500</leader>'
    '<controlfield tag="001">{title}</controlfield>'
    '<datafield tag="245" ind1="0" ind2="0"><subfield code="a">{title}</subfield></datafield>'
    '<datafield tag="520" ind1=" " ind2=" "><subfield code="a">{text}</subfield></datafield></record>'
)
FORMATS = {"oai_dc": DUBLIN_CORE, "marc21": MARC, "odd": '<odd xmlns="urn:odd"/>'}


class Repository:
    def __init__(self):
        self.day, self.time = 1, "12:00:00Z"
        self.granularity = "YYYY-MM-DDThh:mm:ssZ"
        self.records = {}
        self.tokens = {}
        self.asked = []
        """The queries of ListRecords."""
        self.faults = {}
        """By the number of a query: what turns the right body into a status, headers and a body."""

    def put(self, name, text):
        """Add or change a record, or with None delete it. A day passes before and after."""
        self.records[name] = f"2020-01-{self.day + 1:02}T12:00:00Z", text
        self.day += 2

    def answer(self, query):
        body = (
            '<?xml version="1.0" encoding="UTF-8"?><OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">'
            f"<responseDate>2020-01-{self.day:02}T{self.time}</responseDate><request>{self.address}</request>"
            f"{getattr(self, query['verb'])(query)}</OAI-PMH>"
        )
        if query["verb"] == "ListRecords":
            self.asked.append(query)
            if fault := self.faults.pop(len(self.asked), None):
                return fault(body)
        return 200, {}, body

    def Identify(self, _):
        return f"<Identify><granularity>{self.granularity}</granularity></Identify>"

    def ListMetadataFormats(self, _):
        formats = (
            f"<metadataFormat><metadataPrefix>{each}</metadataPrefix></metadataFormat>" for each in FORMATS
        )
        return f"<ListMetadataFormats>{''.join(formats)}</ListMetadataFormats>"

    def ListRecords(self, query):
        if token := query.get("resumptionToken"):
            if query.keys() & {"metadataPrefix", "from", "set"}:
                return '<error code="badArgument">A token stands alone.</error>'
            if token not in self.tokens:
                return '<error code="badResumptionToken"/>'
            prefix, names, start = self.tokens[token]
        else:
            prefix, since, start = query["metadataPrefix"], query.get("from", ""), 0
            if len(since) > len(self.granularity):
                return '<error code="badArgument">The date is too fine.</error>'
            if prefix not in FORMATS:
                return '<error code="cannotDisseminateFormat"/>'
            wanted = query.get("set", "")
            names = [
                name for name, (date, _) in self.records.items() if date >= since and name.startswith(wanted)
            ]
        if not names:
            return '<error code="noRecordsMatch"/>'
        token = f"next/{len(self.asked)}&+" if start + PAGE < len(names) else ""
        self.tokens[token] = prefix, names, start + PAGE
        records = "".join(self._record(name, prefix) for name in names[start : start + PAGE])
        mark = f'<resumptionToken completeListSize="{len(names)}">{escape(token)}</resumptionToken>'
        return f"<ListRecords>{records}{mark}</ListRecords>"

    def _record(self, name, prefix):
        date, text = self.records[name]
        header = f"<identifier>oai:test:{name}</identifier><datestamp>{date}</datestamp></header>"
        if text is None:
            return f'<record><header status="deleted">{header}</record>'
        metadata = FORMATS[prefix].format(title=name, text=escape(text)) if text else ""
        return f"<record><header>{header}<metadata>{metadata}</metadata></record>"


@contextmanager
def serving_repository():
    repository = Repository()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            _, _, path, query, _ = urlsplit(self.path)
            if path == "/oai":
                status, headers, body = repository.answer(dict(parse_qsl(query)))
            elif path == "/moved":
                status, headers, body = 301, {"location": f"/oai?{query}"}, ""
            else:
                status, headers, body = 404, {}, "Not found"
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        repository.address = f"http://127.0.0.1:{server.server_port}/oai"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield repository
        finally:
            server.shutdown()
