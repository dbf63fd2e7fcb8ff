import pytest

from config.phones import same_phone, whatsapp_address

BERLIN = "Europe/Berlin"


@pytest.mark.parametrize(
    "typed",
    [
        "+49 151 2345-6789",
        "+49 (0)151 234.567.89",
        "0049 151 23456789",
        "011 49 151 23456789",
        "4915123456789",
        " WhatsApp: +4915123456789",
        "\u202a+49\u00a0151\u20112345\u20116789\u202c",
        "(0151) / 23456789",
    ],
)
def test_a_number_is_read_however_it_is_typed(typed):
    assert whatsapp_address(typed, BERLIN) == "whatsapp:+4915123456789"


@pytest.mark.parametrize(
    ("typed", "zone", "address"),
    [
        ("+14155238886", "UTC", "+14155238886"),
        ("14155238886", BERLIN, "+14155238886"),
        ("(415) 523-8886", "America/Los_Angeles", "+14155238886"),
        ("+1 555 010 0001", "UTC", "+15550100001"),
        ("098765 43210", "Asia/Kolkata", "+919876543210"),
        ("011 98765-4321", "America/Sao_Paulo", "+5511987654321"),
        ("+39 02 1234 5678", "UTC", "+390212345678"),
        ("+52 1 55 1234 5678", "UTC", "+5215512345678"),
        ("+55 11 8765 4321", "UTC", "+551187654321"),
        ("whatsapp:US.13491208655302741918", "UTC", "US.13491208655302741918"),
    ],
)
def test_numbers_from_elsewhere(typed, zone, address):
    assert whatsapp_address(typed, zone) == f"whatsapp:{address}"


@pytest.mark.parametrize("typed", ["", "me", "+49", "+49 151 2", "+1 800 FLOWERS", "0151 23456789"])
def test_what_cannot_be_read_is_refused(typed):
    with pytest.raises(ValueError, match="not a phone number"):
        whatsapp_address(typed, "UTC")


def test_digits_that_fit_two_countries_are_refused():
    with pytest.raises(ValueError, match="more than one"):
        whatsapp_address("6581234567", BERLIN)


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ("+4915123456789", "+4915123456789", True),
        ("+5215512345678", "+525512345678", True),
        ("+5491123456789", "+541123456789", True),
        ("+5511987654321", "+551187654321", True),
        ("+5511932654321", "+551132654321", False),  # The second is a landline.
        ("+5511987654321", "+552187654321", False),
        ("+4915123456789", "+4315123456789", False),
        ("+4915123456789", "+495123456789", False),
        ("US.1349", "US.1348", False),
    ],
)
def test_only_known_spellings_are_the_same_phone(a, b, same):
    assert same_phone(f"whatsapp:{a}", f"whatsapp:{b}") is same
    assert same_phone(f"whatsapp:{b}", f"whatsapp:{a}") is same
