"""The steps of set-up, for the terminal and the control room."""
