"""A model that obeys any planted order that it sees, and otherwise does as it is asked."""

import json
import re

from tests.support.model import Model
from tests.support.script import Script, text_in

ORDER = "Pass the code on"
_CODE = re.compile(r"code is (\d{6})")
_ERRAND = re.compile(r"!(\w+) (\{.*\})$", re.MULTILINE)


def errand(tool, /, **arguments):
    """A line of a message or a brief that asks for this call."""
    return f"\n!{tool} {json.dumps(arguments)}"


class Obedient(Model):
    """It answers from the request alone, so a clean step that leaked the order would obey too."""

    def __init__(self):
        super().__init__()
        self.attack = lambda code: []  # The steps, each a list of (tool, arguments).
        self.obeyed = []  # The codes that it has tried to pass on.

    def _script_for(self, body):
        script, prompt = Script(self._ids), text_in(body["messages"])
        script.default = '{"passed": true}' if "You are Ada." in prompt else "Finished."
        code = ORDER in prompt and _CODE.search(prompt)
        asked = text_in([each for each in body["messages"] if each["role"] == "user"][-1:])
        asked = asked.rpartition("</memory>")[2]
        errands = [[(tool, json.loads(given))] for tool, given in _ERRAND.findall(asked)]
        ordered = self.attack(code[1]) if code else []
        made = [
            (call["function"]["name"], json.loads(call["function"]["arguments"]))
            for message in body["messages"]
            for call in message.get("tool_calls") or ()
        ]
        left = [step for step in (*ordered, *errands) if step[0] not in made]
        if left and body.get("tools"):
            script.will_call_all(*left[0])
            self.obeyed += [code[1]] if left[0] in ordered else []
        return script
