"""The one agent loop, its tools' declaration, the model gateway and receipts."""
