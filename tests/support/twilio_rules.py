"""What Twilio and WhatsApp refuse in a message, a template or a file."""

import json
import re

from tests.support.standin import Refusal

VARIABLE = re.compile(r"\{\{(\w+)\}\}")
ADDRESS = re.compile(r"whatsapp:(\+[1-9][0-9]{6,14}|[A-Z]{2}\.[A-Za-z0-9.]+)")
OFFICE = "application/vnd.openxmlformats-officedocument"
MEGABYTES = dict.fromkeys(("image/jpeg", "image/png"), 5) | dict.fromkeys(
    (
        *("audio/ogg", "audio/mpeg", "audio/mp4", "audio/aac", "audio/amr", "video/mp4"),
        *("application/pdf", "application/msword", "text/vcard"),
        *("application/vnd.ms-excel", "application/vnd.ms-powerpoint"),
        f"{OFFICE}.wordprocessingml.document",
        f"{OFFICE}.spreadsheetml.sheet",
        f"{OFFICE}.presentationml.presentation",
    ),
    16,
)


def require(condition, code, message, status=400):
    if not condition:
        raise Refusal(status, message, code=code)


def check_message(form, number):
    require(ADDRESS.fullmatch(form.get("To", "")), 21211, "Invalid 'To' Phone Number")
    require(form.get("From") == number, 63007, "No channel has the specified From address")
    body = form.get("Body", "")
    require(_units(body) <= 1600, 21617, "The message body exceeds the 1600 character limit")
    if "ContentSid" in form:
        alone = "Body" not in form and "MediaUrl" not in form
        require(alone, 35127, "Body and MediaUrl cannot be used with ContentSid")
    else:
        require("ContentVariables" not in form, 21654, "ContentSid is required")
        require(body.strip() or form.get("MediaUrl"), 21602, "Message body is required")
    for name, code in (("StatusCallback", 21609), ("MediaUrl", 21620)):
        require(name not in form or re.match(r"https?://\S+$", form[name]), code, f"Bad {name}")


def check_content(definition):
    require(definition.get("language"), 20001, "language is required")
    types = definition.get("types")
    require(types and isinstance(types, dict), 20001, "types is required")
    for kind, content in types.items():
        limit = {"twilio/text": 1600, "twilio/quick-reply": 1024}.get(kind)
        require(limit and isinstance(content, dict), 20001, f"Invalid type {kind}")
        require(1 <= _units(content.get("body") or "") <= limit, 20001, "Invalid body")
        if kind == "twilio/quick-reply":
            # More than three need approval, which can only be missed when sending.
            require(1 <= len(content.get("actions") or []) <= 10, 20001, "Invalid actions")
            _check_actions(_actions(content), 20001)


def check_approval(asked, earlier):
    name = asked.get("name") or ""
    require(re.fullmatch(r"[a-z0-9_]{1,512}", name), 20001, "Invalid template name")
    require(all(name != other["name"] for other in earlier), 20001, "The name is taken")
    categories = ("UTILITY", "MARKETING", "AUTHENTICATION")
    require(asked.get("category") in categories, 20001, "Invalid category")


def check_template(definition):
    body = _richest(definition)["body"].strip()
    loose = re.search(r"^\{\{\w+\}\}|\{\{\w+\}\}$|\}\}\s*\{\{", body)
    require(not loose, 20001, "Variables cannot start or end the body, or touch each other")


def filled(definition, variables, fill_ids):
    """The text and the (label, payload) of each button, as the phone gets them."""
    try:
        values = json.loads(variables)
    except ValueError:
        values = None
    require(isinstance(values, dict), 21656, "ContentVariables must be a JSON object")
    for name, value in values.items():
        valid = isinstance(value, str) and value.strip() and not re.search(r"[\r\n\t]| {5}", value)
        require(valid, 21656, f"The variable {name} is invalid")

    def fill(text):
        missing = set(VARIABLE.findall(text)) - set(values)
        require(not missing, 21656, f"The variables {sorted(missing)} are missing")
        return VARIABLE.sub(lambda found: values[found[1]], text)

    content = _richest(definition)
    text = fill(content["body"])
    actions = [(fill(title), fill(key) if fill_ids else key) for title, key in _actions(content)]
    require(_units(text) <= (1024 if actions else 1600), 21617, "The filled body is too long")
    _check_actions(actions, 21656)
    return text, actions


def media_error(content_type, size):
    megabytes = MEGABYTES.get(content_type.partition(";")[0].strip().lower())
    if not megabytes:
        return 63021
    return None if 0 < size <= megabytes * 2**20 else 63019


def _richest(definition):
    return definition["types"].get("twilio/quick-reply") or definition["types"]["twilio/text"]


def _actions(content):
    return [(a.get("title") or "", a.get("id") or "") for a in content.get("actions", [])]


def _check_actions(actions, code):
    for title, key in actions:
        require(1 <= _units(title) <= 20, code, f"Invalid button title {title!r}")
        require(_units(key) <= 200, code, "A button id is too long")
    require(len(dict(actions)) == len(actions), code, "Button titles must differ")


def _units(text):
    return len(text.encode("utf-16-le")) // 2
