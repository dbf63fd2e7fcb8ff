"""Reading outside text, and checking what a model does after it has read some."""
