"""What Rubrika aims for, in a first version and in the finished one."""

from typing import NamedTuple

QUALITY = {  # micro and macro-F1 in percent: first, full
    "r90": ((90.3, 66), (91.5, 72)),
    "debtags-en": ((66.3, 41), (68.5, 45)),
    "debtags-ru": ((58.3, 31), (61, 37)),
    "debtags-cs": ((62.5, 37), (65, 42)),
    "ctdc-cs": ((87, 82.5), (89, 86)),
    "eurlex-eurovoc": ((47, 20), (53, 30)),
    "tibsid-en-bk": ((50, 28), (52.5, 32)),
    "tibsid-en-gnd": ((37.3, 18.5), (40, 22)),
}
LARGE_CORPORA = ("debtags-en", "tibsid-en-bk", "tibsid-en-gnd")
"""The ratios' targets hold for these."""


class Ratio(NamedTuple):
    """How many times better than the best of some peers a figure of ours should be."""

    title: str
    tool: str
    figure: str
    peers: tuple[str, ...]
    first: float | None
    full: float | None

    def of(self, measurements):
        """Return the ratio and the peer it is against, or None if a tool was not measured."""
        if not {self.tool, *self.peers} <= measurements.keys():
            return None
        ours = measurements[self.tool][self.figure]
        if "rate" in self.figure:
            return min((ours / measurements[peer]["rate"], peer) for peer in self.peers)
        if self.figure.endswith("f1"):
            return min((ours / measurements[peer][self.figure], peer) for peer in self.peers)
        return min((measurements[peer][self.figure] / ours, peer) for peer in self.peers)


def _classifying(tool, peers, first, full):
    ways = {
        "rate": "the test side",
        "repeated_rate": "it repeated",
        "repeated_rate_one_thread": "it repeated, on one thread",
    }
    return [Ratio(f"classifying {way}", tool, figure, peers, first, full) for figure, way in ways.items()]


RATIOS = [
    Ratio("training", "rubrika", "training_seconds", ("omikuji",), 3, None),
    Ratio("training", "rubrika", "training_seconds", ("napkinxc",), None, 2),
    Ratio("training", "rubrika", "training_seconds", ("annif",), None, 10),
    *_classifying("rubrika", ("omikuji", "napkinxc"), 2, 5),
    *_classifying("rubrika", ("annif",), None, 50),
    Ratio("one document from a cold start", "rubrika", "cold_seconds", ("annif",), 2, 4),
    Ratio("peak memory", "rubrika", "peak_mb", ("annif",), 1, 2),
    Ratio("model size", "rubrika", "model_mb", ("annif",), 1, 2),
    Ratio("training", "rubrika-fast", "training_seconds", ("napkinxc",), None, 3),
    *_classifying("rubrika-fast", ("fasttext",), None, 2),
    Ratio("micro-F1", "rubrika-fast", "micro_f1", ("napkinxc",), None, 1),
    Ratio("micro-F1", "rubrika-fast", "micro_f1", ("fasttext",), None, 1),
]
COMPILING_SECONDS = (60, 30)
