"""A reason in words."""

from rubrika.policy.results import Reason


def reason_lines(reason: Reason | None) -> list[str]:
    """Return a line for each kind of evidence, such as `for: wheat +0.82, harvest +0.31`."""
    if reason is None:
        return []
    parts = {
        "for": [f"{cue.text} {cue.weight:+.2f}" for cue in reason.supporting],
        "against": [f"{cue.text} {cue.weight:+.2f}" for cue in reason.opposing],
        "named": [cue.text for cue in reason.names],
        "rules": [cue.text for cue in reason.rules],
        "similar": [f"{other.id} ({other.similarity:.2f})" for other in reason.similar],
    }
    return [f"{kind}: {', '.join(items)}" for kind, items in parts.items() if items]
