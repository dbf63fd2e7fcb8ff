"""Making and reading backups. It lives this low because one precedes each migration."""
