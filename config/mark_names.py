"""The marks that more than one package reads or resets."""

BRIEFED_UNTIL = "briefed_until"
CALENDAR_HORIZON = "calendar_horizon:"  # The calendar's key follows.
INBOX_CURSOR = "inbox_cursor"
LISTENING = "listening:"  # The channel follows.
MEDIA_LINK_KEY = "media_link_key"
OVERDUE_JUDGED_UP_TO = "overdue_judged_up_to"
OWN_WORK_DAY = "own_work_day"
