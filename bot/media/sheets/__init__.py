"""Workbooks of any format as tab-separated values. Each format has a module with a `read`."""
