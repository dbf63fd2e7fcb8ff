"""A Twilio trial account takes the login, but cannot send replies."""

from config import env_file
from tests.admin.test_doctor import examine
from tests.support.terminal import Terminal


async def test_set_up_warns_of_a_trial_account(home, twilio):
    twilio.account_type = "Trial"
    env_file.update(home, {"IVY_TWILIO_API_URL": twilio.url, "IVY_WEB_PORT": "0"})
    async with Terminal(home.path, "setup", "whatsapp") as terminal:
        await terminal.answer("Go on with WhatsApp", "yes")
        await terminal.answer("Twilio account SID", twilio.sid)
        await terminal.answer("Twilio auth token", twilio.token)
        await terminal.answer("Ivy's WhatsApp number", "")
        await terminal.answer("Public address", twilio.public_url)
        await terminal.expect("webhooks/whatsapp#rc=3")

    assert "trial account. It can send only Twilio's templates" in " ".join(terminal.screen.split())


async def test_the_doctor_warns_of_a_trial_account(home, clock, twilio):
    twilio.account_type = "Trial"
    env_file.update(home, {**twilio.settings, "IVY_WHATSAPP_TEMPLATE": "HX1"})

    report = await examine(home, clock)

    assert "whatsapp" in report.having("warning")
    assert "Upgrade the account" in report["whatsapp"]
