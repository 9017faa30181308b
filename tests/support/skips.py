"""`--forbid-skips`: where everything is installed, a skipped test is one that was lost."""

import pytest


def pytest_addoption(parser):
    parser.addoption("--forbid-skips", action="store_true", help="Fail any test that is skipped.")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _judged((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _judged((yield), collector.config)


def _judged(report, config):
    if report.skipped and config.getoption("forbid_skips") and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"Skips are forbidden. {report.longrepr[2]}"
    return report
