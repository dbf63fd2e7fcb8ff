"""What is due when: reminders, briefings and background jobs."""
