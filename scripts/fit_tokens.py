"""Fit the table in groundwell/tokens.py and print it.

    scripts/dev python scripts/fit_tokens.py TIGHT LOOSE

Both are folders of UTF-8 text, one file for each kind of text, all counting alike. TIGHT holds
English and code, where waste matters; LOOSE holds other languages, data and random ids, which
must only be covered. The fit is least squares in which falling short counts more than waste.
"""

import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path

import bpe_openai
import numpy as np

from groundwell.tokens import KINDS, SHARES_PER_TOKEN, first_bytes, kind_of, script_shares

SAMPLE_LENGTH = 1000
AIM = 1.13
# What an error counts, above the aim and below it.
TIGHT_WEIGHTS = (1.0, 2.0)
LOOSE_WEIGHTS = (0.02, 1.5)
# No pair is free, or an endless run of it would be.
SHARE_BOUNDS = (1, 30)
# A pair that the samples seldom hold stays near one token.
CAUTION = 4e-6
SWEEPS = 150

ENCODINGS = [bpe_openai.get_encoding(name) for name in ("cl100k_base", "o200k_base")]
KIND_OF = [kind_of(byte) for byte in range(256)]
WIDTH = len(KINDS)
PAIRS = (WIDTH + 1) * WIDTH


def measure(sample: str) -> tuple[np.ndarray, float]:
    """The sample's pair counts, and the shares that they must cover, relative to its true cost."""
    true = SHARES_PER_TOKEN * max(len(encoding.encode(sample)) for encoding in ENCODINGS)
    counts, fixed = np.zeros(PAIRS), 0
    for (before, byte), count in Counter(pairwise(first_bytes("\n" + sample))).items():
        if KIND_OF[byte] < WIDTH:
            counts[KIND_OF[before] * WIDTH + KIND_OF[byte]] += count
        else:
            fixed += count * script_shares(byte)
    return counts / true, AIM - fixed / true


def fit(counts: np.ndarray, needs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Coordinate descent: `counts` has a row for each pair and a column for each sample."""
    shares = np.full(PAIRS, SHARES_PER_TOKEN / 4)
    errors = shares @ counts - needs
    over, under = weights.T
    for _ in range(SWEEPS):
        for pair, row in enumerate(counts):
            slope = row @ (errors * np.where(errors > 0, over, under))
            slope += CAUTION * (shares[pair] - SHARES_PER_TOKEN)
            step = slope / (row**2 @ under + CAUTION)
            moved = np.clip(shares[pair] - step, *SHARE_BOUNDS)
            errors += (moved - shares[pair]) * row
            shares[pair] = moved
    return shares


def main(tight: Path, loose: Path) -> None:
    samples = []
    for folder, weights in ((tight, TIGHT_WEIGHTS), (loose, LOOSE_WEIGHTS)):
        for path in sorted(folder.iterdir()):
            text = path.read_bytes().decode()
            starts = range(0, len(text) - SAMPLE_LENGTH + 1, SAMPLE_LENGTH)
            for start in starts:
                measured = measure(text[start : start + SAMPLE_LENGTH])
                samples.append((*measured, np.array(weights) / len(starts)))
    counts, needs, sample_weights = map(np.array, zip(*samples, strict=True))
    for row in fit(counts.T.copy(), needs, sample_weights).round().astype(int).reshape(-1, WIDTH):
        print("".join(np.base_repr(shares, 36).lower() for shares in row))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
