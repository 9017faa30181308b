from groundwell.cli import settings_manual
from groundwell.settings import Settings


def test_the_settings_reference_is_not_stale():
    assert settings_manual.PAGE.read_text(encoding="utf-8") == settings_manual.current_page(), (
        "Run: scripts/dev python -m groundwell.cli.settings_manual"
    )


def test_every_setting_is_described():
    page = settings_manual.current_page()
    for name in Settings.model_fields:
        assert Settings.field_descriptions()[name]
        assert page.count(f"| `GROUNDWELL_{name.upper()}` |") == 1
