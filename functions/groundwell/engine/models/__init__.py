"""The only code that calls model providers."""

import os

# Unless this is set before it is imported, onnxruntime reports its use to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
