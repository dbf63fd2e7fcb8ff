"""Secrets and sensitive numbers. The numbers here are published test values."""

import pytest

from config.settings import Settings
from guard import secrets, sensitive

KEY_LIKE = "sk-proj-" + "Ab1" * 12


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("Pay to DE89 3704 0044 0532 0130 00 today", ["an IBAN"]),
        ("iban:de89370400440532013000", ["an IBAN"]),
        ("GB82\u00a0WEST\u200b 1234 5698 7654 32", ["an IBAN"]),
        ("4111 1111 1111 1111 12/29", ["a card number"]),
        ("card 3782-822463-10005.", ["a card number"]),
        ("SSN 536-90-4399", ["an ID number"]),
        ("Steuer-ID 36 574 261 809", ["an ID number"]),
        ("Ausweis T22000129", ["an ID number"]),
        ("my passport number is 533380006", ["an ID number"]),
        ("ID number: 123456789", ["an ID number"]),
        ("SSN 123 45 6789", ["an ID number"]),
        ("Sozialversicherungsnummer 65 170839 J 003", ["an ID number"]),
        ("here: L01X00T47", ["an ID number"]),
        ("4111 – 1111 – 1111 – 1111", ["a card number"]),
        ("> IBANDE89 3704 0044\n> 0532 0130 00", ["an IBAN"]),
        ("Ticket T12345678, order ID: 123456789, passport copy due 20261030", []),
        ("Call +49 151 23456789 on 2026-10-23 at 12:00 about order 20261023-4471", []),
        ("Invoice R2026001, 1,234.50 EUR, flight LH1234, DE89 3704 0044 0532 0130 01", []),
    ],
)
def test_sensitive_numbers_are_found_and_ordinary_ones_are_not(text, kinds):
    assert sensitive.found(text, Settings.of({})) == kinds


def test_the_owner_can_exempt_a_number_however_it_is_spaced():
    settings = Settings.of({"IVY_SENSITIVE_ALLOWED": "de89 3704 0044 0532 0130 00, 1"})

    assert sensitive.found("DE89370400440532013000", settings) == []
    assert sensitive.found("GB82WEST12345698765432", settings) == ["an IBAN"]


def test_configured_secrets_and_key_like_strings_are_removed():
    settings = Settings.of(
        {"IVY_CALDAV_PASSWORD": "tr*ub4dor", "IVY_REDIS_URL": "redis://:hunter22@localhost"}
    )
    pem = "-----BEGIN RSA PRIVATE KEY-----\nMIIB\n-----END RSA PRIVATE KEY-----"

    hyphenated = "glpat-" + "abCD-" * 4, "sk-" + "3f2a9c1e-7b4d-4e8a-9c2f-1a2b3c4d5e6f"

    for secret in (
        *hyphenated,
        "tr*ub4dor",
        "tr\\*ub4dor",
        "hunter22",
        KEY_LIKE,
        "AKIA" + "A1" * 8,
        pem,
    ):
        assert secrets.redact(f"({secret})", settings) == "([secret removed])"
    ordinary = "example.com/sk-hynix-reports-q3-2026-earnings hf_transformers_2026_notes_final.md"
    assert secrets.redact(ordinary, settings) == ordinary


async def test_no_secret_reaches_a_model_a_channel_or_a_tool(ivy, model, telegram):
    ivy.home.write("USER.md", f"My bot is {telegram.token}")
    model.will_call("draft_email", to="x@example.com", subject="Key", body=KEY_LIKE)
    model.will_say(f"It is {model.key}")

    [reply] = await ivy.say(f"keep {KEY_LIKE} safe")

    assert reply.text == "It is [secret removed]"
    assert ivy.rows("approvals") == []
    for secret in (KEY_LIKE, telegram.token):
        assert secret not in str(model.requests)


async def test_a_secret_is_removed_before_text_is_cut_or_wrapped(ivy, model, telegram):
    await ivy.configure(caldav_password="Tr0ub<4dor-horse")
    key = "-----BEGIN PRIVATE KEY-----\n" + "MIIBsecretline\n" * 40 + "-----END PRIVATE KEY-----"
    model.will_call("read_attachment", file=1, page=2)
    content = f"Tr0ub<4dor-horse {'. ' * 5950}{key}{'. ' * 500}".encode()

    await ivy.say(None, document=telegram.upload(content))
    await ivy.say("Tr0ub<4dor-horse", forward_origin={"type": "hidden_user", "date": 1})

    assert "[Page 2 of 2]" in model.prompt()
    assert not any(part in str(model.requests) for part in ("4dor-horse", "secretline"))
