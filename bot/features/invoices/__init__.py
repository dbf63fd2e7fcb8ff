"""Reading and filing invoices."""
