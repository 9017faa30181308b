"""Text that is not valid UTF-8."""


def decode_legacy(data: bytes, declared: str | None) -> str:
    from charset_normalizer import from_bytes

    western = data.decode("cp1252", "replace")
    if len(western.encode("ascii", "ignore")) > 0.8 * len(western):
        return western
    best = from_bytes(data).best()
    return str(best) if best else western
