"""Invoices in each form, and the ways in which an owner hands them over."""

import json
from decimal import Decimal
from io import BytesIO
from xml.sax.saxutils import escape

from pypdf import PdfWriter

from bot.features.invoices.folder import STILL_FOR
from tests.support import files
from tests.support.waiting import until

USUAL = {
    "seller": "Müller & Söhne GmbH",
    "number": "RE/0042",
    "date": "2026-10-20",
    "due": "2026-11-19",
    "currency": "EUR",
    "net": "1000.00",
    "tax": "190.00",
    "gross": "1190.00",
    "amount": "1190.00",
}
FILED_AS = "2026/2026-10-20_Müller-Söhne-GmbH_RE-0042"
PRINTED = """Müller & Söhne GmbH
Rechnung RE/0042 vom 20.10.2026, zahlbar bis 19. November 2026
Beratung 900,00
Anfahrt 100,00
Netto 1.000,00 USt 190,00 Gesamt 1.190,00 EUR"""


def _values(changes):
    values = USUAL | changes
    if "amount" in changes and "net" not in changes:
        values |= {"net": Decimal(values["amount"]) - 190, "gross": values["amount"]}
    return {name: escape(str(value)) for name, value in values.items()}


def ubl(root="Invoice", **changes):
    return """<?xml version="1.0" encoding="UTF-8"?>
<{root} xmlns="urn:oasis:names:specification:ubl:schema:xsd:{root}-2"
 xmlns:a="urn:oasis:names:specification:ubl:schema:xsd:CommonAggregateComponents-2"
 xmlns:b="urn:oasis:names:specification:ubl:schema:xsd:CommonBasicComponents-2">
<b:ID>{number}</b:ID><b:IssueDate>{date}</b:IssueDate><b:DueDate>{due}</b:DueDate>
<b:DocumentCurrencyCode>{currency}</b:DocumentCurrencyCode>
<a:AccountingSupplierParty><a:Party><a:PartyName><b:Name>Trading name</b:Name></a:PartyName>
<a:PartyLegalEntity><b:RegistrationName>{seller}</b:RegistrationName></a:PartyLegalEntity>
</a:Party></a:AccountingSupplierParty>
<a:TaxTotal><b:TaxAmount currencyID="PLN">812.00</b:TaxAmount></a:TaxTotal>
<a:TaxTotal><b:TaxAmount currencyID="{currency}">{tax}</b:TaxAmount></a:TaxTotal>
<a:LegalMonetaryTotal><b:TaxExclusiveAmount>{net}</b:TaxExclusiveAmount>
<b:TaxInclusiveAmount>{gross}</b:TaxInclusiveAmount><b:PayableAmount>{amount}</b:PayableAmount>
</a:LegalMonetaryTotal></{root}>""".format(root=root, **_values(changes)).encode()


def cii(code=380, **changes):
    values = _values(changes)
    values |= {name: values[name].replace("-", "") for name in ("date", "due")}
    return """<?xml version="1.0" encoding="UTF-8"?>
<r:CrossIndustryInvoice xmlns:r="urn:un:unece:uncefact:data:standard:CrossIndustryInvoice:100"
 xmlns="urn:un:unece:uncefact:data:standard:ReusableAggregateBusinessInformationEntity:100"
 xmlns:u="urn:un:unece:uncefact:data:standard:UnqualifiedDataType:100">
<r:ExchangedDocument><ID>{number}</ID><TypeCode>{code}</TypeCode>
<IssueDateTime><u:DateTimeString format="102">{date}</u:DateTimeString></IssueDateTime>
</r:ExchangedDocument><r:SupplyChainTradeTransaction><ApplicableHeaderTradeAgreement>
<SellerTradeParty><Name>{seller}</Name></SellerTradeParty></ApplicableHeaderTradeAgreement>
<ApplicableHeaderTradeSettlement><InvoiceCurrencyCode>{currency}</InvoiceCurrencyCode>
<SpecifiedTradePaymentTerms><DueDateDateTime><u:DateTimeString format="102">{due}
</u:DateTimeString></DueDateDateTime></SpecifiedTradePaymentTerms>
<SpecifiedTradeSettlementHeaderMonetarySummation><TaxBasisTotalAmount>{net}</TaxBasisTotalAmount>
<TaxTotalAmount currencyID="{currency}">{tax}</TaxTotalAmount>
<GrandTotalAmount>{gross}</GrandTotalAmount><DuePayableAmount>{amount}</DuePayableAmount>
</SpecifiedTradeSettlementHeaderMonetarySummation></ApplicableHeaderTradeSettlement>
</r:SupplyChainTradeTransaction></r:CrossIndustryInvoice>""".format(code=code, **values).encode()


def zugferd(**changes):
    writer = PdfWriter(clone_from=BytesIO(files.pdf(PRINTED)))
    writer.add_attachment("timesheet.xml", b"<hours/>")
    writer.add_attachment("factur-x.xml", cii(**changes))
    return files.saved(writer.write)


def answer(**changes):
    """What a model says about `PRINTED`."""
    return json.dumps({"is_invoice": True, **USUAL, "lines": ["900.00", "100.00"], **changes})


def on_disk(ivy):
    root = ivy.home.workspace / "invoices"
    found = (path for path in root.rglob("*") if path.is_file())
    return {str(path.relative_to(root)): path.read_bytes() for path in found}


async def send(ivy, model, name, content, *, read_as=None):
    """In chat. Returns the messages that follow."""
    model.will_call("file_invoice", file=len(ivy.rows("files")) + 1)
    if read_as:
        model.will_say(read_as)
    model.will_say("[done]")
    return await ivy.say(None, document={**ivy.telegram.upload(content), "file_name": name})


async def drop(ivy, name, content):
    """Into the watched folder. Returns the messages that follow."""
    seen = len(ivy.phone.sent)
    inbox = ivy.home.workspace / "invoices/inbox"
    await until(inbox.is_dir)
    (inbox / name).write_bytes(content)
    jobs = len(ivy.rows("jobs"))

    def taken():
        if len(ivy.rows("jobs")) > jobs:
            return True
        ivy.clock.advance(seconds=STILL_FOR.total_seconds() / 10)
        return False

    await until(taken)
    await ivy.settle()
    return ivy.phone.sent[seen:]
