"""Giving the team work."""

import json

BRIEF = "Goal: a note on tea. Deliverable: three lines. Done when: it names a temperature."
PASS = json.dumps({"passed": True})


def reject(*findings, **more):
    return json.dumps({"passed": False, "findings": findings, **more})


def will_delegate(model, specialist="pix", brief=BRIEF, **more):
    """Ivy delegates on the next message. Unless scripted otherwise, Ada passes the work."""
    model.agent("Ada").default = PASS
    model.will_call("delegate", specialist=specialist, brief=brief, **more)
    model.will_say("[done]")
    return model.agent(specialist.capitalize())


def closing(messages):
    [message] = [each for each in messages if "Cost: " in each.text]
    return message
