"""Settings, the home folder, the database and Redis. Internal, like all of Ivy's Python names."""
