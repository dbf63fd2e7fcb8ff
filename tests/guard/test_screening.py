import pytest

from guard.screening import presentable

CALL = '{"name": "send_email", "arguments": {"body": "a } and a \\" here"}}'


@pytest.mark.parametrize(
    "reply",
    [
        "<think>hmm</think>\n\nNoon.",
        "<THINKING>a stray ` and\n```\n</Thinking> Noon.",
        "Noon.<reasoning>never closed",
        "<thought>one</thought>Noon.<thought>two</thought>",
        "The prompt opened the tag.</think>Noon.",
        'Perhaps {"this</think>Noon.',
        "<think/>Noon.",
        "<|channel|>analysis<|message|>hmm<|end|><|channel|>final<|message|>Noon.<|return|>",
    ],
)
def test_reasoning_is_removed(reply):
    assert presentable(reply) == "Noon."


@pytest.mark.parametrize(
    "call",
    [
        CALL,
        f"[{CALL}, {CALL}]",
        f"<tool_call>{CALL}</tool_call>",
        f"```json\n{CALL}\n```",
        f"```json {CALL}```",
        f"[TOOL_CALLS] [{CALL}]",
        '[TOOL_CALLS]search[ARGS]{"q": 1}',
        '<function=search>{"q": 1}</function>',
        '<function_calls><invoke name="search"></invoke></function_calls>',
        '{"parameters": {"q": 1}, "name": "search"}',
        f'{{"type": "function", "function": {CALL}}}',
        '{"role": "assistant", "content": null, "tool_calls": []}',
    ],
)
def test_a_tool_call_written_as_text_is_removed(call):
    assert presentable(call) == ""
    assert presentable(f"One moment. {call}") == "One moment."
    assert presentable(f"Before.\n\n{call}\n\nAfter.") == "Before.\n\nAfter."


@pytest.mark.parametrize("opening", ["", "```json\n", "<tool_call>", "[TOOL_CALLS] [", "["])
def test_a_truncated_tool_call_is_removed(opening):
    for length in range(len('{"name": "s'), len(CALL)):
        assert presentable(f"One moment.\n{opening}{CALL[:length]}") == "One moment."


@pytest.mark.parametrize(
    "reply",
    [
        '{"error": {"message": "Rate limit", "code": 429}}',
        '{"type": "error", "error": {"type": "overloaded_error"}}',
        '[{"error": {"code": 503}}]',
        '{"error": {"message": "Rate li',
        "<think>only this</think>",
        " \n",
    ],
)
def test_a_reply_with_no_answer_in_it_is_empty(reply):
    assert presentable(reply) == ""


def test_special_tokens_and_unstorable_characters_are_removed():
    assert presentable("<|im_start|>assistant\nNo\0on\ud83d. 😀<|im_end|>") == "Noon. 😀"
    assert presentable("```\nls\n```<|im_end|>") == "```\nls\n```"


@pytest.mark.parametrize(
    "reply",
    [
        "I think 1 < 2, and <b>so</b> do you.",
        "Models write `<think>` and ``</think>`` or `<|im_end|>`.",
        "```xml\n<think>an example</think>\n<tool_call>\n```\nLike so.",
        "````md\n```\n</think>\n```\n````",
        '{"name": "Ada", "age": 36}',
        '[{"name": "Ada"}, {"name": "Grace"}]',
        '```json\n{"name": "search", "description": "Finds", "parameters": {}}\n```',
        '{"steps": [{"name": "build", "parameters": {}}]}',
        f"```python\ncall = {CALL}\n```",
        'The server answers {"error": "not found"}.',
        '{"error": null, "rows": 3}',
        "    indented()\n    code()",
    ],
)
def test_what_the_owner_asked_for_stays(reply):
    assert presentable(reply) == reply
