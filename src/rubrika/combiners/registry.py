"""Every combiner, by the name that recipes use."""

from rubrika.combiners.combiner import Combiner
from rubrika.registry import Registry

COMBINERS = Registry[Combiner](
    "combiner",
    "rubrika.combiners",
    {
        "logistic": "logistic:Logistic",
        "lone": "lone:Lone",
        "network": "network:Network",
    },
)
