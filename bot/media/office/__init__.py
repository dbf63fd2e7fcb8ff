"""Readers for text documents and slides. All write the same marks: see `marks`."""
