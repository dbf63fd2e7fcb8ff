"""What Sam, who runs a small design studio, and Ivy talk about."""

from random import Random

_FILLERS = {
    "person": "Ines|Tom|Priya|Marta|Jonas|Leila|Oskar|Nadia|Felix|Hannah|Ravi|Clara|Mateo|Yuki",
    "project": "the Harbour Café menu|the Linden website|the museum catalogue|the spring campaign"
    "|the bakery's packaging|the festival poster|the annual report|the library signage",
    "day": "Monday|Tuesday|Wednesday|Thursday|Friday",
    "time": "9:00|9:30|10:15|11:00|13:30|14:00|15:45|16:30",
    "city": "Lisbon|Leipzig|Ghent|Copenhagen|Vienna|Turin|Basel|Kraków",
    "food": "ramen|Georgian food|sourdough pizza|Thai curry|tapas|falafel",
    "amount": "180|240|420|650|900|1,250|2,400",
}
_CHOICES = {name: words.split("|") for name, words in _FILLERS.items()}

RULES = (
    "Never book anything before 9:00.",
    "Keep mails to clients short, and sign them “Best, Sam”.",
    "Friday afternoons are for focused work: no calls.",
)
# The owner's words, and Ivy's answer.
TALK = (
    (
        "How should I open the call with {person}?",
        "Start with what is finished on {project}, then ask for the one decision you need.",
    ),
    (
        "Is €{amount} fair for two more rounds on {project}?",
        "It is on the low side. Offer one round at that price, and a second as an option.",
    ),
    (
        "Any idea for dinner with {person}?",
        "You both liked {food} last time. {day} evening is free.",
    ),
    (
        "Train or plane to {city}?",
        "The train. Door to door it is about as long, and you can work on the way.",
    ),
    (
        "Give me a friendlier way to say the deadline for {project} is fixed",
        "“To have it printed in time, I need your notes by {day}.”",
    ),
    (
        "What should I do first today?",
        "{person} is waiting for {project}, so that. The rest can wait until {day}.",
    ),
    ("Thanks, that worked", "Glad to hear it."),
)
# The owner's words, the tool, its arguments, what it found, and Ivy's answer.
LOOKUPS = (
    (
        "What is on {day}?",
        "list_events",
        "start",
        "{time} Review of {project} with {person}",
        "One thing: a review of {project} with {person} at {time}.",
    ),
    (
        "Has {person} answered about {project}?",
        "search_mail",
        "query",
        "From {person}: Looks good, two small notes.",
        "Yes. {person} likes it and has two small notes.",
    ),
    (
        "Find a quiet hotel in {city}",
        "search_web",
        "query",
        "Ten quiet places to stay in {city} – https://example.com/stay",
        "There is a guest house by the park in {city}, ten minutes from the station.",
    ),
    (
        "When am I free on {day}?",
        "free_slots",
        "start",
        "{day} from {time}",
        "On {day} you are free from {time}.",
    ),
)
REMINDERS = (
    "Call the dentist about the check-up",
    "Send {person} the proofs of {project}",
    "Pick up the prints",
    "Book the train to {city}",
    "Water the studio plants",
    "Ring {person} back",
    "Pay the printer's invoice (€{amount})",
    "Take the bike to the workshop",
)
TODOS = (
    "Finish the layout of {project}",
    "Write the quote for {project}",
    "Choose paper samples with {person}",
    "Sort the receipts from {city}",
    "Update the portfolio with {project}",
)
# The kind, the topic on which a newer entry replaces it, and the text.
ENTRIES = (
    ("fact", "{person} meetings", "{person} prefers to meet on {day}s at {time}."),
    ("fact", "{person} home", "{person} lives in {city} now."),
    ("fact", "", "{person} recommended a place for {food} in {city}."),
    ("fact", "", "{person} quoted €{amount} for printing {project}."),
    ("decision", "{project} lead", "{person} takes the lead on {project}."),
    ("decision", "", "We charge €{amount} for extra rounds on {project}."),
    ("style", "{person} tone", "Mails to {person} are brief, and go out before {time}."),
)
EPISODES = (
    "Planned the week around {project}; {person} gets the proofs on {day}.",
    "Compared ways to get to {city} and settled on the train.",
    "Worked out a quote of €{amount} for {project}.",
    "Moved the review with {person} to {day} at {time}.",
)
# The owner's words, the subject and the body.
DRAFTS = (
    (
        "Ask {person} about lunch on {day}",
        "Lunch on {day}?",
        "Hi {person},\n\nare you free for lunch on {day}? There is a new place for "
        "{food} round the corner.\n\nBest, Sam",
    ),
    (
        "Tell {person} the proofs are ready",
        "Proofs are ready",
        "Hi {person},\n\nthe proofs of {project} are ready. Could you send me your "
        "notes by {day}?\n\nBest, Sam",
    ),
    (
        "Nudge {person} about the open invoice",
        "Invoice for {project}",
        "Hi {person},\n\na friendly reminder that €{amount} for {project} is still "
        "open.\n\nBest, Sam",
    ),
    (
        "Ask {person} to move our call to {day}",
        "Moving our call",
        "Hi {person},\n\ncould we move our call to {day} at {time}?\n\nBest, Sam",
    ),
)
# The specialist, the goal, the file and its text.
TASKS = (
    (
        "scout",
        "compare three printers in {city}",
        "printers.md",
        "# Printers in {city}\n\n1. Nordlicht: €{amount}, five days\n2. Presswerk: "
        "dearer, two days\n3. Blattgold: recycled paper only\n",
    ),
    (
        "pix",
        "write a case study of {project}",
        "case-study.md",
        "# Case study\n\nHow {project} went from a sketch to print in six weeks.\n",
    ),
    (
        "scout",
        "plan two days in {city}",
        "trip.md",
        "# Two days in {city}\n\n- {day}: the design museum, then {food}\n- Next day: "
        "the old town\n",
    ),
    (
        "pix",
        "draft a newsletter about {project}",
        "newsletter.md",
        "# News from the studio\n\nThis month we finished {project}, together with {person}.\n",
    ),
)
FINDINGS = (
    "The prices have no source.",
    "The brief asks for a recommendation, and there is none.",
    "It is twice as long as the brief allows.",
)
MAILS = (
    "{person}: Notes on {project}",
    "{person}: Can we talk on {day}?",
    "{person}: Invoice paid",
)
BRIEFINGS = {
    "morning": "At {time} you review {project} with {person}. Two mails wait for an answer, "
    "and the afternoon is free.",
    "evening": "The proofs of {project} went out. Tomorrow begins at {time} with {person}.",
}


def pick(chance: Random, choices: tuple) -> tuple[str, ...]:
    """One of `choices`, filled in alike throughout, followed by the person whom it names."""
    fillers = {name: chance.choice(words) for name, words in _CHOICES.items()}
    chosen = chance.choice(choices)
    parts = (chosen,) if isinstance(chosen, str) else chosen
    return (*(part.format_map(fillers) for part in parts), fillers["person"])
