"""Time and memory for reading mail, pages and documents, at a usual size and ten times that.

python -m benchmarks.reading [KIND ...]

It needs Linux. Each figure comes from a process that has read a small input of the kind before.
"""

import gc
import multiprocessing
import random
import re
import sys
import time
from base64 import b64encode
from datetime import date, timedelta
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from bot.features.web import page_text
from bot.readers import child, formats, planted
from bot.readers.documents import sums
from bot.readers.mail import mail_html as html
from bot.readers.mail import quotes, rendering
from bot.readers.mail.message import MailMessage
from config.text import decoded
from tests.support import files, pdfs
from tests.support.mail import letter
from tests.support.process import ROOT

ROUNDS = 3
LEAST_MB = 1
"""Memory comes in larger steps than a small input needs, so less counts as this much."""
_WORDS = "the rent for a flat is due on each first working day and goes to our account"


def sentence(number, words=14):
    return f"{number} {' '.join(random.Random(number).choices(_WORDS.split(), k=words))}."


def newsletter(items):
    item = (
        '<tr><td style="padding:8px;color:#333"><table width="100%"><tr><td><img src="a.png"></td>'
        '<td class="text"><h2>Offer</h2><p>{}</p><a href="https://shop.example/{}">More</a></td>'
        "</tr></table></td></tr>"
    )
    rows = "".join(item.format(sentence(number, 40), number) for number in range(items))
    return letter(html=f"<style>.text {{font-size:14px}}</style><table>{rows}</table>").as_bytes()


def unclosed(lines):
    html = "".join(f'<div><font color="#333">{sentence(number)}' for number in range(lines))
    return letter(html=html).as_bytes()


def with_picture(kilobytes):
    picture = b64encode(random.Random(0).randbytes(kilobytes * 750)).decode()
    return letter(html=f'<img src="data:image/png;base64,{picture}"><p>Hello').as_bytes()


def answer(lines):
    """A reply between the lines of a quoted mail."""
    return "".join(f"> {sentence(n)}\n" + "Agreed.\n" * (n % 9 == 0) for n in range(lines)).encode()


def page(sections):
    section = (
        '<h2>Part</h2><p>{0} <a href="/{1}">Source</a></p><ol><li>{0}</li></ol>'
        "<table><tr><th>Day</th><th>Price</th></tr><tr><td>{1}</td><td></td></tr></table>"
    )
    text = "".join(section.format(sentence(number, 60), number) for number in range(sections))
    return f'<html><nav><a href="/">Home</a></nav><main>{text}</main></html>'.encode()


def pdf(pages):
    def lines(first):
        return [(sentence(first + n, 8), f"{n}.50", "" if n % 3 else "9.00") for n in range(40)]

    return pdfs.pdf(*(pdfs.rows((50, 400, 480), *lines(40 * number)) for number in range(pages)))


def bookings(count):
    first = date(2026, 1, 1)
    rows = ([first + timedelta(n % 365), sentence(n, 4), n % 900 - 450.25] for n in range(count))
    return [["Date", "Text", "Amount"], *rows]


def csv(count):
    return "\r\n".join(";".join(map(str, row)) for row in bookings(count)).encode("cp1252")


def rtf(paragraphs):
    text = "".join(rf"\pard {sentence(n, 40)} {{\strike old}}\par " for n in range(paragraphs))
    return rf"{{\rtf1\ansi {text}}}".encode()


def repeating(name, member, part):
    """Return a maker of the tests' file `name` in which the XML that matches `part` is repeated."""

    def make(times):
        made = BytesIO()
        with ZipFile(ROOT / "tests/inputs/files" / name) as old, ZipFile(made, "w") as new:
            for each in old.namelist():
                content = old.read(each)
                if each == member:
                    content = re.sub(part, lambda found: found[0] * times, content, flags=re.DOTALL)
                new.writestr(each, content, None if each == "mimetype" else ZIP_DEFLATED)
        return made.getvalue()

    return make


def read_mail(content):
    mail = MailMessage(content)
    return planted.warning(mail) + mail.text


def read_thread(content):
    text = content.decode()
    return quotes.without_repeats(text, [re.sub(r"(?m)^> |^Agreed.\n", "", text)])


def read_page(content):
    return page_text.of("https://site.example/", decoded(content, is_html=True))


def read_file(content):
    gc.set_threshold(child.OBJECTS_PER_COLLECTION)  # As in the process that reads files.
    return formats.parse("", "", content).text


def add_up(content):
    text = decoded(content)
    return text + sums.answer(text, sums.Question("Amount", [], [], "", None, None))


word = repeating("lease.docx", "word/document.xml", rb"(?<=<w:body>).*(?=<w:sectPr)")
odt = repeating("lease.odt", "content.xml", rb"(?<=</text:sequence-decls>).*(?=</office:text>)")
slides = repeating("deck.pptx", "ppt/presentation.xml", rb"(?<=<p:sldIdLst>).*(?=</p:sldIdLst>)")

# What makes the input, what reads it, and its usual size in the maker's unit.
KINDS = {
    "newsletter": (newsletter, read_mail, 200),
    "unclosed-tags": (unclosed, read_mail, 500),
    "inline-picture": (with_picture, read_mail, 1000),
    "thread": (answer, read_thread, 300),
    "page": (page, read_page, 100),
    "eml": (newsletter, read_file, 200),
    "pdf": (pdf, read_file, 30),
    "docx": (word, read_file, 50),
    "odt": (odt, read_file, 50),
    "rtf": (rtf, read_file, 300),
    "pptx": (slides, read_file, 10),
    "xlsx": (lambda count: files.xlsx(bookings(count)), read_file, 5000),
    "csv-sum": (csv, add_up, 5000),
}


def megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1000


def measure(read, small, content):
    """Return the least processor time, the memory added at the peak, and the characters read."""
    rendering.render = html.render  # In this process, where it is measured.
    read(small)
    Path("/proc/self/clear_refs").write_text("5")  # Forgets the peak so far.
    before, seconds, peaks = megabytes("VmRSS"), [], []
    for _round in range(ROUNDS):
        began = time.process_time()
        characters = len(read(content))
        seconds.append(time.process_time() - began)
        peaks.append(megabytes("VmHWM"))
    return min(seconds), max(peaks[0] - before, LEAST_MB), characters


def main(kinds):
    if unknown := set(kinds) - KINDS.keys():
        sys.exit(f"There is no kind {min(unknown)}. There are: {', '.join(KINDS)}.")
    print(f"{'':15}{'kB':>14}{'characters':>20}{'ms':>22}{'MB added':>22}")
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for kind in kinds or KINDS:
            make, read, size = KINDS[kind]
            inputs = make(size), make(10 * size)
            usual, large = (pool.apply(measure, (read, make(2), each)) for each in inputs)
            print(
                f"{kind:15}{len(inputs[0]) // 1000:7}{len(inputs[1]) // 1000:7}"
                f"{usual[2]:10}{large[2]:10}"
                f"{usual[0] * 1000:8.0f}{large[0] * 1000:7.0f} x{large[0] / usual[0]:<5.1f}"
                f"{usual[1]:8.1f}{large[1]:7.1f} x{large[1] / usual[1]:<5.1f}",
                flush=True,
            )


if __name__ == "__main__":
    main(sys.argv[1:])
