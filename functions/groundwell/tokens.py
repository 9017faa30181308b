"""The one token estimator behind every budget. It errs high."""

import math


def estimate_tokens(text: str) -> int:
    return math.ceil(len(text.encode("utf-8", "replace")) / 3)
