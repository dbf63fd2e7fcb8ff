"""What is due when: schedules, duties and background jobs."""
