"""Results of every status, with names that a careless writer would run."""

from rubrika import Document, Rubric, Scheme
from rubrika.policy.results import Cue, Reason, Result, Similar, Suggestion

SCHEME = Scheme(
    [
        Rubric(
            "wheat", {"cs": "Pšenice", "en": "Wheat"}, notation="01.50", uri="http://zbw.eu/stw/descriptor/1"
        ),
        Rubric("007", {"en": "Oil, gas"}),
    ]
)
REASON = Reason(
    [Cue("harvest", 0.5)], [Cue("barrel", -0.25)], [Cue("wheat", 1)], similar=[Similar("d9", 0.4)]
)
RESULTS = [
    Result(
        "1",
        "filed",
        [
            Suggestion("wheat", "Pšenice", 0.97, True, REASON, filed=True),
            Suggestion("007", "Oil, gas", 0.25, False),
        ],
        confidence=0.9,
    ),
    Result("2", "review", [Suggestion("007", "Oil, gas", 0.5, True)], confidence=0.4),
    Result("3", "out_of_domain", []),
    Result("4", "unreadable", [], "a.csv, line 5: broken."),
]
DOCUMENTS = [
    Document("1", "The harvest", ("wheat",), "Crops", {"year": "2020"}),
    Document("2", "Barrels"),
    Document("3", "?"),
    Document("4", "", error="a.csv, line 5: broken."),
]
TRAPS = [
    "=1+1",
    "+A1",
    "-A1",
    "@SUM(A1)",
    " =1+1",
    "{=1+1}",
    "<r><t>x</t></r>",
    "http://x.org",
    '"<script>',
    "\x1b[2J\x9b",
]
TRAP_RESULTS = [Result(trap, "filed", [Suggestion(trap, trap, 1.0, True)]) for trap in TRAPS]
