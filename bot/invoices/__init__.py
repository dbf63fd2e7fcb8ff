"""Invoices, as a fixed workflow."""
