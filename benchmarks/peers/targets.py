"""What Rubrika aims for."""

from typing import NamedTuple

QUALITY = {  # micro and macro-F1 in percent
    "r90": (92, 72),
    "debtags-en": (70, 48),
    "debtags-ru": (62, 40),
    "debtags-cs": (65.5, 45),
    "ctdc-cs": (88.5, 85.5),
    "eurlex-eurovoc": (55, 37),
    "tibsid-en-bk": (53.5, 33.5),
    "tibsid-en-gnd": (43.5, 27.5),
}
LARGE_CORPORA = ("debtags-en", "tibsid-en-bk")
"""The ratios have a target for each of these."""


class Ratio(NamedTuple):
    """How many times better than a peer's a figure of ours should be."""

    title: str
    tool: str
    figure: str
    peer: str
    targets: tuple[float, float] = (2, 2)

    def of(self, measurements):
        """Return the ratio, or None if a tool was not measured."""
        if not {self.tool, self.peer} <= measurements.keys():
            return None
        ours, theirs = measurements[self.tool], measurements[self.peer]
        return (
            ours[self.figure] / theirs["rate"]
            if "rate" in self.figure
            else theirs[self.figure] / ours[self.figure]
        )


RATIOS = [
    Ratio("training", "rubrika", "training_seconds", "napkinxc", (2, 3)),
    Ratio("training", "rubrika", "training_seconds", "omikuji"),
    Ratio("training", "rubrika", "training_seconds", "annif"),
    Ratio("classifying in bulk", "rubrika", "repeated_rate", "napkinxc", (8, 20)),
    Ratio("classifying in bulk, on one thread", "rubrika", "repeated_rate_one_thread", "napkinxc"),
    Ratio("classifying the test side", "rubrika", "rate", "napkinxc"),
    Ratio("classifying the test side", "rubrika", "rate", "annif"),
    Ratio("one document from a cold start", "rubrika", "cold_seconds", "annif"),
    Ratio("training", "rubrika-fast", "training_seconds", "napkinxc", (5, 8)),
    Ratio("classifying in bulk", "rubrika-fast", "repeated_rate", "fasttext", (4, 4)),
]
COMPILING_SECONDS = 30
