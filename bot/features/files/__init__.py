"""Files that the owner sent or was given, and the workspace folder."""
