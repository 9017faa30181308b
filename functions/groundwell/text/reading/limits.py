"""The limits on reading one document."""

from dataclasses import dataclass

from groundwell.errors import UnreadableDocumentError, limit_exceeded


@dataclass(frozen=True, slots=True)
class Limits:
    """Copies of the settings with these names, which a child process loads without pydantic."""

    max_document_bytes: int
    max_pdf_pages: int
    max_unpacked_bytes: int
    max_extracted_characters: int
    max_read_seconds: int
    max_read_memory_bytes: int

    def check(self, setting: str, what: str, actual: int) -> None:
        limit = getattr(self, setting)
        if actual > limit:
            raise UnreadableDocumentError(
                limit_exceeded(what, actual, setting, limit),
                "Split the document, or raise the limit.",
            )


def damaged(kind: str) -> UnreadableDocumentError:
    return UnreadableDocumentError(
        f"The {kind} is damaged or incomplete.", "Save or export it again, then upload that copy."
    )


def password_protected(kind: str) -> UnreadableDocumentError:
    return UnreadableDocumentError(
        f"The {kind} is protected by a password.", "Save a copy without the password."
    )


def nested_too_deeply() -> UnreadableDocumentError:
    return UnreadableDocumentError("The document is nested too deeply.", "Simplify its structure.")
