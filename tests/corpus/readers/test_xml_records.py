"""Records in XML and ninjs, by the table of paths and by the user's own."""

import json
import tracemalloc
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rubrika import read_corpus, read_documents
from rubrika.errors import InputError

DC = 'xmlns:dc="http://purl.org/dc/elements/1.1/"'
DC_FIELDS = """<dc:title>Mills</dc:title><dc:description>Rye was ground.</dc:description>
<dc:description>Then came steam.</dc:description><dc:subject>water; rye</dc:subject>"""
PARAGRAPHS = "<p>Rye <em>was</em> ground.</p><p>Then came steam.</p>"
MODS = """<mods xmlns="http://www.loc.gov/mods/v3"><titleInfo><title>Mills</title></titleInfo>
<abstract>Rye was ground.</abstract><abstract>Then came steam.</abstract><identifier>7</identifier>
<subject><topic>water</topic></subject><subject><topic>rye</topic></subject></mods>"""
HARVEST = """<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/"><ListRecords>
<record><header status="deleted"><identifier>6</identifier></header></record>
<record><header><identifier>7</identifier></header><metadata>{}</metadata></record>
<resumptionToken/></ListRecords></OAI-PMH>""".format
FILES = {
    "harvest": HARVEST(f"<dc {DC}>{DC_FIELDS}<dc:identifier>isbn</dc:identifier></dc>"),
    "harvest of mods": HARVEST(MODS),
    "mods": MODS,
    "dublin core": f"<all {DC}><book><dc:identifier>7</dc:identifier>{DC_FIELDS}</book></all>",
    "pubmed": """<!DOCTYPE PubmedArticleSet SYSTEM "pubmed.dtd"><PubmedArticleSet><PubmedArticle>
<MedlineCitation><PMID Version="1">7</PMID><Article><ArticleTitle>Mi<i>ll</i>s</ArticleTitle><Abstract>
<AbstractText Label="A">Rye was ground.</AbstractText><AbstractText>Then came steam.</AbstractText></Abstract>
</Article><CommentsCorrectionsList><PMID>9</PMID></CommentsCorrectionsList><MeshHeadingList><MeshHeading>
<DescriptorName UI="D1">water</DescriptorName><QualifierName>history</QualifierName></MeshHeading>
<MeshHeading><DescriptorName UI="D2">rye</DescriptorName></MeshHeading></MeshHeadingList>
</MedlineCitation></PubmedArticle></PubmedArticleSet>""",
    "wordpress": f"""<rss xmlns:wp="w" xmlns:content="c" xmlns:excerpt="e"><channel><title>Blog</title>
<item><title>A photo</title><wp:post_type>attachment</wp:post_type></item>
<item><title>Old</title><wp:post_type>post</wp:post_type><wp:status>trash</wp:status></item>
<item><title>Mills</title><content:encoded><![CDATA[<!-- wp:paragraph -->{PARAGRAPHS}]]></content:encoded>
<excerpt:encoded/><wp:post_id>7</wp:post_id><wp:post_type>post</wp:post_type>
<category domain="category" nicename="uncategorized">Uncategorized</category>
<category domain="category">water</category><category domain="category">rye</category>
<category domain="post_tag">old</category><wp:comment><wp:comment_content>Nice</wp:comment_content>
</wp:comment></item></channel></rss>""",
    "atom": f"""<feed xmlns="http://www.w3.org/2005/Atom"><title>Blog</title><entry><id>7</id>
<title>Mills</title><content type="html">{escape(PARAGRAPHS)}</content>
<category term="water"/><category term="rye"/></entry></feed>""",
    "newsml": f"""<newsMessage xmlns="http://iptc.org/std/nar/2006-10-01/"><itemSet><newsItem guid="7">
<contentMeta><subject type="cpnat:abstract" qcode="t:1"><name>water</name><name xml:lang="cs">voda</name>
</subject><subject type="cpnat:geoArea"><name>Brno</name></subject><subject literal="rye"/>
<headline>Mills</headline></contentMeta><contentSet><inlineXML><html><head><title>x</title></head>
<body>{PARAGRAPHS}</body></html></inlineXML></contentSet></newsItem></itemSet></newsMessage>""",
    "nitf": f"""<nitf><head><tobject><tobject.subject tobject.subject.type="water"
tobject.subject.matter="rye"/></tobject><docdata><doc-id id-string="7"/></docdata></head><body><body.head>
<hedline><hl1>Mills</hl1></hedline></body.head><body.content>{PARAGRAPHS}</body.content></body></nitf>""",
    "stack exchange": f"""<posts><row Id="7" PostTypeId="1" Title="Mills" Body="{escape(PARAGRAPHS)}"
Tags="&lt;water&gt;&lt;rye&gt;"/><row Id="8" PostTypeId="2" Body="An answer"/></posts>""",
    "endnote": """<xml><records><record><rec-number>7</rec-number><titles><title><style>Mi</style><style>lls
</style></title></titles><abstract>Rye was ground.\nThen came steam.</abstract>
<keywords><keyword>water</keyword><keyword>rye</keyword></keywords></record></records></xml>""",
    "dspace": """<dublin_core><dcvalue element="title" qualifier="none">Mills</dcvalue>
<dcvalue element="identifier" qualifier="uri">7</dcvalue><dcvalue element="subject">water</dcvalue>
<dcvalue element="description" qualifier="provenance">Submitted</dcvalue>
<dcvalue element="description" qualifier="abstract">Rye was ground.\nThen came steam.</dcvalue>
<dcvalue element="subject" qualifier="lcsh">rye</dcvalue></dublin_core>""",
    "usual names": f"""<export><title>All</title><stories><story id="7"><headline>Mills</headline>
<body>{PARAGRAPHS}</body><tags><tag>water</tag><tag name="rye"/></tags></story></stories></export>""",
}
EXPECTED = [("7", "Mills", "Rye was ground.\nThen came steam.", ("water", "rye"))]


def read(path, **options):
    return [(d.id, d.title, d.text, d.labels) for d in read_corpus(path, **options)]


@pytest.mark.parametrize("kind", FILES)
def test_the_known_formats(file, kind):
    assert read(file("a.xml", FILES[kind])) == EXPECTED
    declared = '<?xml version="1.0" encoding="UTF-16"?>' + FILES[kind]
    assert read(file("export", declared.encode("utf-16"))) == EXPECTED


@pytest.mark.parametrize(
    "item",
    [
        {
            "headline": "Mills",
            "body_html": PARAGRAPHS,
            "subject": [{"code": "1", "name": "water"}, {"name": "rye"}],
        },
        {
            "headlines": [{"role": "main", "value": "Mills"}, {"value": "Sub"}],
            "bodies": [{"contenttype": "text/html", "value": PARAGRAPHS}, {"value": "The same again"}],
            "subjects": [{"uri": "1", "name": "water"}, {"name": "rye"}],
        },
    ],
)
def test_ninjs(file, item):
    item = {"uri": "7", "associations": [{"uri": "8", "description": "A photo"}], **item}
    for content in (item, [item], {"items": [item]}):
        assert read(file("a.json", json.dumps(content))) == EXPECTED
    path = "subject.code" if "subject" in item else "subjects.uri"
    assert read_corpus(item, label_columns=path)[0].labels == ("1",)


def test_the_users_own_paths(file):
    path = file(
        "a.xml",
        f"""<a xmlns:x="x"><x:case nr="7"><h><cap>Mills</cap></h><x:held>{PARAGRAPHS}</x:held>
<about c="water"/><about c="rye"/></x:case><x:case nr="8"><x:held>Bees</x:held></x:case></a>""",
    )
    with pytest.raises(InputError, match=r"--record-path \(there are 'case'"):
        read_corpus(path)
    paths = {
        "id_column": "@nr",
        "title_column": "h/cap",
        "text_columns": "x:held",
        "label_columns": "about/@c",
    }
    assert (
        read(path, record_path="a/x:case", **paths)
        == read(path, **paths)
        == [*EXPECTED, ("8", "", "Bees", None)]
    )
    with pytest.raises(InputError, match="is no path in a record"):
        read_corpus(path, record_path="case", text_columns="held[")
    assert read(file("b.xml", FILES["pubmed"]), label_columns=".//DescriptorName/@UI")[0][3] == ("D1", "D2")


def test_the_users_own_paths_in_json(file):
    record = {"nr": 7, "parts": [{"p": "Rye"}, {"p": "Oats"}], "about": [{"c": "water"}, {"c": "rye"}]}
    path = file("a.json", json.dumps({"head": {"n": 1}, "response": {"docs": [record]}}))
    options = {"id_column": "nr", "text_columns": "parts.p", "label_columns": "about.c"}
    assert read(path, record_path="response.docs", **options) == [("7", "", "Rye\nOats", ("water", "rye"))]


def test_the_sections_of_one_document_are_no_records(file):
    with pytest.raises(InputError, match="--input-format html"):
        read_corpus(file("a.xml", f"<book>{'<section><title>A</title><para>B</para></section>' * 2}</book>"))


def test_an_item_with_a_file_to_itself_is_filed_by_its_folder(file, tmp_path):
    file("crops/a.xml", FILES["nitf"].replace("tobject", "other"))
    assert read(tmp_path)[0][::3] == ("7", ("crops",))


def test_records_before_the_damage_are_read(file):
    *sound, last = read_documents(file("a.xml", "<a>" + "<r><text>Rye</text></r>" * 150 + "<r><text>"))
    assert (len(sound), "broken XML" in last.error) == (150, True)


def test_a_harvest_is_not_held_in_memory(file):
    def peak(count):
        path = file("a.xml", f"<all {DC}>{f'<book>{DC_FIELDS * 5}</book>' * count}</all>")
        tracemalloc.start()
        try:
            assert sum(1 for _ in read_documents(path)) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(200) * 1.5 > peak(800)


words = st.text("ač&<>\"' ", max_size=8).map(lambda text: f"x{' '.join(text.split())}x")


@given(
    st.lists(st.tuples(words, st.lists(words, min_size=1, max_size=3, unique=True)), min_size=1, max_size=3)
)
def test_records_come_back_as_they_were_written(tmp_path_factory, records):
    body = "".join(
        f"<r><text>{escape(text)}</text>{''.join(f'<label>{escape(one)}</label>' for one in labels)}</r>"
        for text, labels in records
    )
    (path := tmp_path_factory.mktemp("xml") / "a.xml").write_text(f"<all>{body}</all>", "utf-8")
    assert [(d.text, list(d.labels)) for d in read_documents(path)] == records
