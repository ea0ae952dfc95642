"""The rule miners, run in their own environment: python -m benchmarks.peers.miners NAME TASK.json

Each is timed from lists of items to its own form of the rules, without its imports.
"""

import hashlib
import json
import math
import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path


def digest(rules):
    """Hash (antecedent, consequent, documents) triples, in any order."""
    plain = sorted((sorted(map(int, left)), sorted(map(int, right)), count) for left, right, count in rules)
    return hashlib.sha256(json.dumps(plain).encode()).hexdigest()


def _mlxtend(method, bags, support, confidence, max_size):
    import pandas as pd
    from mlxtend import frequent_patterns
    from mlxtend.preprocessing import TransactionEncoder

    # Rare items are dropped for it, off the clock, or its dense table would have a column for every word.
    counts = Counter(item for bag in bags for item in bag)
    bags = [[item for item in bag if counts[item] >= support * len(bags)] for bag in bags]
    start, encoder = time.perf_counter(), TransactionEncoder()
    table = pd.DataFrame(encoder.fit_transform(bags), columns=encoder.columns_)
    options = {"low_memory": True} if method == "apriori" else {}
    itemsets = getattr(frequent_patterns, method)(
        table, support, use_colnames=True, max_len=max_size, **options
    )
    rules = frequent_patterns.association_rules(
        itemsets, min_threshold=confidence, return_metrics=["support", "confidence", "lift"]
    )
    seconds = time.perf_counter() - start
    counts = [round(share * len(bags)) for share in rules.support]
    return seconds, list(zip(rules.antecedents, rules.consequents, counts, strict=True))


def _efficient_apriori(bags, support, confidence, max_size):
    from efficient_apriori import apriori

    start = time.perf_counter()
    _, rules = apriori(bags, support, confidence, max_size)
    return time.perf_counter() - start, [(rule.lhs, rule.rhs, rule.count_full) for rule in rules]


def _pyfim(bags, support, confidence, max_size):
    """Its rules have one item on the right."""
    import fim

    start, least = time.perf_counter(), math.ceil(support * len(bags) - 1e-9)
    rules = fim.arules(
        bags, supp=-least, conf=100 * confidence, zmin=2, zmax=max_size, report="acl", mode="o"
    )
    return time.perf_counter() - start, [(left, [right], count) for right, left, count, *_ in rules]


MINERS = {
    "mlxtend-apriori": partial(_mlxtend, "apriori"),
    "mlxtend-fpgrowth": partial(_mlxtend, "fpgrowth"),
    "efficient-apriori": _efficient_apriori,
    "pyfim": _pyfim,
}

if __name__ == "__main__":
    seconds, rules = MINERS[sys.argv[1]](*json.loads(Path(sys.argv[2]).read_text()))
    print(json.dumps({"seconds": seconds, "rules": len(rules), "digest": digest(rules)}))
