"""Settings, the home folder, the database and translations. Internal, like all Python names."""
