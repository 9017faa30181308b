from groundwell.cli import manual


def test_the_command_reference_is_not_stale():
    assert manual.PAGE.read_text(encoding="utf-8") == manual.current_page(), (
        "Run: scripts/dev python -m groundwell.cli.manual"
    )


def test_the_openapi_document_is_not_stale():
    assert manual.OPENAPI.read_text(encoding="utf-8") == manual.current_openapi(), (
        "Run: scripts/dev python -m groundwell.cli.manual"
    )
