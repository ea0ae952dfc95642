"""Every combiner, by the name that recipes use."""

from rubrika._util.registry import Registry
from rubrika.combiners.combiner import Combiner

COMBINERS = Registry[Combiner](
    "combiner",
    "rubrika.combiners",
    {
        "all": "fixed_rules:AllExperts",
        "any": "fixed_rules:AnyExpert",
        "best": "best:Best",
        "gradual": "gradual:Gradual",
        "logistic": "logistic:Logistic",
        "lone": "lone:Lone",
        "majority": "fixed_rules:Majority",
        "mean": "mean:Mean",
        "network": "network:Network",
        "weighted": "weighted:Weighted",
    },
)
