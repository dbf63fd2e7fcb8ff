"""Setting Ivy up. Each step is written once; the terminal and the control room both run it."""
