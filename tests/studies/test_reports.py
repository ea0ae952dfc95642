from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from playwright.sync_api import sync_playwright
from selectolax.lexbor import LexborHTMLParser

import rubrika
from rubrika import Corpus, Document, Result, Rubric, Scheme
from rubrika.model.recipes.files import read_recipe
from rubrika.model.training.fitting import fit
from rubrika.policy.results import Suggestion
from rubrika.studies.audit import audit_trained
from rubrika.studies.evaluation import RubricQuality, score_results
from rubrika.studies.reports import treemap
from rubrika.studies.reports.audit import write_audit_report
from rubrika.studies.reports.charts import BOTTOM, LEFT, RIGHT, TOP, percent_axis
from rubrika.studies.reports.evaluation import write_evaluation_report
from rubrika.studies.reports.training import write_training_report
from tests.programs import FLAGS, needed_program
from tests.samples import sample_corpus, sample_scheme

MARKUP = "</title></svg>\"'><img src=x><script>alert(1)</script>{{7*7}}"


def train(corpus, scheme=None, recipe="default", **settings):
    return fit(corpus, scheme, read_recipe(recipe, settings), "en", rubrika.Executor())


def parse(path):
    return LexborHTMLParser(path.read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """The three reports on a noisy corpus with markup in every id, text and name."""
    folder = tmp_path_factory.mktemp("reports")
    scheme = Scheme(replace(rubric, names={"en": MARKUP + rubric.id}) for rubric in sample_scheme())
    documents = [
        Document(MARKUP + one.id, MARKUP + one.text, one.labels if row % 15 else ("oil",))
        for row, one in enumerate(sample_corpus(400))
    ]
    trained = train(Corpus([*documents, replace(documents[1], labels=("grain",))]), scheme)
    write_training_report(trained, folder / "train.html")
    write_audit_report(audit_trained(trained), folder / "audit.html")
    write_evaluation_report(
        rubrika.evaluate(trained.model, Corpus(documents)), folder / "test.html", trained.model
    )
    return trained, sorted(folder.iterdir())


def test_pages_have_every_part_and_keep_text_as_text(pages):
    trained, paths = pages
    for page in map(parse, paths):
        assert all(page.css(f"#{part} svg") for part in ("filing", "calibration", "sizes", "scheme"))
        assert MARKUP in page.css_first("#weakest .quote").text()
        assert len(page.css("#scheme .group")) == 3
        assert not page.css("script, img, link, [src], [href]")
    audit, _, training = map(parse, paths)
    assert all(audit.css(f"#{part} .item") for part in ("findings", "copies", "thin"))
    assert training.css_first(".figures b").text() == f"{trained.model.summary.estimate.micro_f1:.1%}"


def test_in_a_browser_nothing_is_fetched_or_spills_over(pages):
    path = needed_program("chromium")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=path, args=FLAGS).new_page()
        page.set_default_timeout(120_000)
        events = []
        page.on("request", lambda request: events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        for report in pages[1]:
            page.goto(report.as_uri())
            page.click("#rubrics summary")
            assert page.locator("#rubrics td").first.is_visible()
            for width in (360, 1280):
                page.set_viewport_size({"width": width, "height": 800})
                assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert events == [report.as_uri() for report in pages[1]]


def test_the_report_has_the_trade_off_as_a_picture_and_a_table(tmp_path):
    trained = train(sample_corpus(300), **{"policy.precision": 0.95})
    write_training_report(trained, tmp_path / "page.html")
    figure, filing = parse(tmp_path / "page.html").css_first("#filing"), trained.model.filing
    shares = [f"{share:.1%}" for share in (filing.headings, filing.documents)]
    assert [cell.text() for cell in parse(tmp_path / "page.html").css("#promises .promised")] == shares
    assert f"At 95%, {shares[0]} of headings are filed" in [tip.text() for tip in figure.css("title")]
    assert "style" not in figure.css_first("svg").html


def test_a_worked_example(tmp_path):
    """Of ten documents on a, six get a at 0.95, and four get b at 0.55."""
    corpus = Corpus([Document(str(row), f"text {row}", ("a",)) for row in range(10)])
    guesses = [Suggestion("a", "a", 0.95, True)] * 6 + [Suggestion("b", "b", 0.55, True)] * 4
    results = [Result(str(row), "filed", [guess]) for row, guess in enumerate(guesses)]
    write_evaluation_report(score_results(results, corpus, Scheme.from_labels("ab")), tmp_path / "page.html")
    page = parse(tmp_path / "page.html")

    def points(part):
        dots = (dot.attributes for dot in page.css(f"#{part} circle"))
        shares = [
            ((float(d["cx"]) - LEFT) / (RIGHT - LEFT), (BOTTOM - float(d["cy"])) / (BOTTOM - TOP))
            for d in dots
        ]
        return [(round(x, 2), round(y, 2)) for x, y in shares]

    assert points("calibration") == [(0.55, 0), (0.95, 1)]
    assert [y for _, y in points("sizes")] == [0.75]
    assert "6 of 10 found; confused with b" in page.css_first("#weakest summary").text()
    assert [quote.text() for quote in page.css("#weakest .quote")[:2]] == ["6 text 6", "7 text 7"]


@pytest.mark.parametrize(
    ("corpus", "options"),
    [
        (sample_corpus(0), {"scheme": sample_scheme()}),
        (sample_corpus(2), {}),
        (
            Corpus([replace(one, labels=("all",)) for one in sample_corpus(30)]),
            {"scheme": Scheme.from_labels(["all"])},
        ),
        (sample_corpus(60), {"validation.method": "resubstitution"}),
        (sample_corpus(120), {"validation.method": "hold_out", "policy.precision": 0.999}),
    ],
)
def test_odd_trainings_get_a_page(corpus, options, tmp_path):
    trained = train(corpus, **options)
    write_training_report(trained, tmp_path / "train.html")
    write_audit_report(audit_trained(trained), tmp_path / "audit.html")
    for page in map(parse, tmp_path.iterdir()):
        assert bool(page.css("#scheme")) == (len(corpus) > 20)
        assert "nan" not in "".join(svg.html for svg in page.css(".chart")).replace("finan", "")


def test_an_evaluation_with_nothing_assigned_gets_a_page(model, tmp_path):
    corpus = Corpus([Document("1", "zzz", ("oil",)), Document("2", "qqq", ("unheard of",))])
    write_evaluation_report(rubrika.evaluate(model, corpus), tmp_path / "page.html", model)
    assert len(parse(tmp_path / "page.html").css("#weakest details")) == 2


@given(st.lists(st.floats(1, 1000), min_size=1, max_size=25))
def test_boxes_fill_the_space_in_proportion_without_overlap(sizes):
    sizes.sort(reverse=True)
    boxes = list(treemap.squarify(sizes, treemap.Box(0, 0, 200, 100)))
    assert [box.width * box.height / 20_000 for box in boxes] == pytest.approx(
        [size / sum(sizes) for size in sizes]
    )
    assert all(box.x + box.width < 200.001 and box.y + box.height < 100.001 for box in boxes)
    for a, b in combinations(boxes, 2):
        gaps = a.x - b.x - b.width, b.x - a.x - a.width, a.y - b.y - b.height, b.y - a.y - a.height
        assert max(gaps) > -1e-6


def test_a_huge_or_deep_scheme_makes_a_small_picture():
    flat = Scheme.from_labels(map(str, range(20_000)))
    deep = Scheme(Rubric(str(level), parents=(str(level - 1),) * (level > 0)) for level in range(2000))
    for scheme in (flat, deep):
        rows = [RubricQuality(id_, id_, 1 + 5000 // (1 + int(id_)), 1, 1, 1, 1, 1) for id_ in scheme.ids]
        assert 1 < len(treemap.draw_scheme(scheme, rows, None)) < 2000


@given(st.floats(0, 1))
def test_a_percent_axis_holds_its_values(least):
    axis = percent_axis("", least)
    assert axis.low <= least + 1e-9
    assert 3 <= len(axis.ticks) <= 7
    assert (min(axis.ticks), max(axis.ticks)) == (axis.low, 1)
