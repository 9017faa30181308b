"""A short run of `scripts/bench fuzz`."""

import pytest

from benchmarks.fuzz import fuzz_code, fuzz_documents


@pytest.mark.parametrize("fuzz", [fuzz_documents, fuzz_code])
def test_a_damaged_file_is_indexed_soundly_or_refused_with_a_reason(fuzz):
    findings = fuzz(seed=1, cases=200)
    assert findings.faults == []
    assert findings.outcomes["indexed"] > 100
