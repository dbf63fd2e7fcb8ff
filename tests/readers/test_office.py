"""Text documents and slides keep their meaning. The files `lease.*` and `deck.*` are each one
document, saved in several formats by LibreOffice."""

from io import BytesIO
from zipfile import ZipFile

import pytest

from bot.readers.formats import parse
from config.errors import UserError
from tests.pipeline.test_media import document
from tests.support.process import TESTS

INPUTS = TESTS / "inputs" / "files"
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
LEASE = """\
# § 1 Lease
Notice: ~~six months~~ one month. Süß € Привет 日本 😀 a_b * 2 <x>
~~Pets are not allowed.~~
By ~~char style~~ and [hidden: SECRET] end
next line\ttabbed
Rent [deleted by Nora: ~~900~~][inserted by Nora: 950] euros[^1], $49^99^ H~2~O \
[Comment by Ben: Too much?]
1. One
  1.1 One one
    (a) letter a
    (b) letter b
2. Two
Between [here](https://club.example.org/signup)
3. Three
  3.1 Three one
IV. Roman four
V. Roman five
- Bullet
# § 2 Shifts

| Mon | Tue | Wed |
| --- | --- | --- |
| tall |  | early<br>a\\|b |
| tall | x |  |
| wide | wide | late |

Box
In the box
{boxes}

[^1]: Without heating.

[Header]
Acme GmbH

[Footer]
IBAN in the footer"""


def text(content):
    return parse("", "", content).text


def zipped(members):
    with ZipFile(buffer := BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def word(body, **parts):
    """A Word file whose further parts have their kind as name and as id."""

    def relations(targets):
        each = '<Relationship Id="{0}" Type="{1}/{0}" Target="{2}"/>'
        listed = "".join(each.format(kind, RELATIONS, path) for kind, path in targets.items())
        return f"<Relationships>{listed}</Relationships>"

    parts = {"document": f"<body>{body}</body>", **parts}
    return zipped(
        {
            "[Content_Types].xml": "",
            "_rels/.rels": relations({"officeDocument": "/word/document.xml"}),
            "word/_rels/document.xml.rels": relations({kind: f"{kind}.xml" for kind in parts}),
            **{f"word/{k}.xml": f'<{k} xmlns:r="{RELATIONS}">{v}</{k}>' for k, v in parts.items()},
        }
    )


def run(words, settings=""):
    return f"<r><rPr>{settings}</rPr><t>{words}</t></r>"


def item(name, depth=0, more=""):
    numbered = f'<numPr><ilvl val="{depth}"/><numId val="{name}"/></numPr>'
    return f"<p><pPr>{numbered}{more}</pPr>{run('x')}</p>"


def level(depth, style, pattern, more="", start=1):
    settings = f'<start val="{start}"/><numFmt val="{style}"/><lvlText val="{pattern}"/>{more}'
    return f'<lvl ilvl="{depth}">{settings}</lvl>'


def field(instruction, result="", data=""):
    return (
        f'<r><fldChar fldCharType="begin"><ffData>{data}</ffData></fldChar></r>'
        f'<r><instrText>{instruction}</instrText></r><r><fldChar fldCharType="separate"/></r>'
        f'{result}<r><fldChar fldCharType="end"/></r>'
    )


def opendocument(body, styles=""):
    content = (
        f"<d><automatic-styles>{styles}</automatic-styles><body><text>{body}</text></body></d>"
    )
    return zipped({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content})


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("struck-a.docx", "~~six months~~ one month\n~~Pets are not allowed.~~"),
        ("numbering-a.docx", "1. Rent is due on the third.\n2. The deposit is 1,500.\n3. Clause"),
        ("link-a.docx", "Sign up [here](https://club.example.org/signup)"),
        ("saved-mail-a.eml", "endet am 31. März 2027. Die Restzahlung beträgt 184,20 €."),
    ],
)
async def test_a_file_sent_in_chat_keeps_its_meaning(ivy, telegram, model, name, shown):
    await ivy.say(None, document=document(telegram, name, (INPUTS / name).read_bytes()))

    assert shown in model.prompt().rpartition("<outside>")[2].partition("</outside>")[0]


@pytest.mark.parametrize("kind", ["docx", "odt", "rtf"])
def test_one_document_reads_alike_in_each_format(kind):
    unsaved = "[check box, state not saved]"  # LibreOffice leaves it out of RTF.
    boxes = f"{unsaved}Yes {unsaved}No" if kind == "rtf" else "☒Yes ☐No"
    assert text((INPUTS / f"lease.{kind}").read_bytes()) == LEASE.format(boxes=boxes)


@pytest.mark.parametrize("kind", ["pptx", "odp"])
def test_slides_keep_order_charts_groups_tables_and_notes(kind):
    read = text((INPUTS / f"deck.{kind}").read_bytes())

    assert read.startswith(
        "[Slide 1]\n# Sales\n[Chart: By quarter]\n\n|  | North | South |\n| --- | --- | --- |\n"
        "| Q1 | 1.5 | 4 |\n| Q2 |  | 5 |\n| Q3 | 3 | 6 |\n"
    )
    assert read.endswith(
        "[Slide 2]\n# Plan\n- First\n  - ~~gone~~ $49^99^ [link](https://example.org/x)\n"
        "c) num A\nd) num B\n[Speaker notes]\nSay hello\n\n[Slide 3]\n\n"
        "[Slide 4]\n[Slide is hidden in the show]\nupper\nlower\n\n"
        "| wide | wide | c |\n| --- | --- | --- |\n|  | mid |  |"
    )


NUMBERING = f"""
<abstractNum abstractNumId="1">{level(0, "decimal", "%1.")}
  {level(1, "decimal", "%1.%2", '<pStyle val="Clause"/>')}
  {level(2, "lowerLetter", "%3)", '<lvlRestart val="0"/>', start=26)}</abstractNum>
<abstractNum abstractNumId="2">{level(0, "upperRoman", "Art.%1", start=9)}
  {level(1, "decimalZero", "%1.%2", "<isLgl/>")}{level(2, "ordinal", "%3")}</abstractNum>
<abstractNum abstractNumId="3"><numStyleLink val="Clause"/></abstractNum>
<num numId="1"><abstractNumId val="1"/></num>
<num numId="2"><abstractNumId val="2"/></num>
<num numId="3"><abstractNumId val="3"/></num>
<num numId="4"><abstractNumId val="1"/>
  <lvlOverride ilvl="0"><startOverride val="1"/></lvlOverride></num>"""
STYLES = """
<style styleId="Clause"><pPr><numPr><numId val="1"/></numPr></pPr></style>
<style styleId="Child"><basedOn val="Clause"/></style>
<style styleId="Struck"><basedOn val="Struck"/><rPr><strike/></rPr></style>
<style styleId="Unseen"><rPr><vanish/></rPr></style>"""


@pytest.mark.parametrize(
    ("body", "labels"),
    [
        (item(1) + item(1, 1) + item(1, 1) + item(1) + item(1, 1), "1. 1.1 1.2 2. 2.1"),
        (item(1, 1) + item(1), "1.1 2."),
        (item(1) + item(1) + item(4) + item(4), "1. 2. 1. 2."),
        (item(1) + item(2) + item(3), "1. Art.IX 2."),
        (item(2) + item(2, 1) + item(2, 2), "Art.IX 9.01 1st"),
        (item(1, 2) + item(1) + item(1, 2), "z) 2. aa)"),
        (item(1) + f'<p><pPr><pStyle val="Child"/></pPr>{run("x")}</p>', "1. 1.1"),
        (item(1) + item(0, more='<pStyle val="Clause"/>') + item(1), "1. 2."),
        (item(1) + item(1, more="<rPr><del/></rPr>") + item(1), "1. 2."),
    ],
)
def test_lists_have_the_numbers_that_word_shows(body, labels):
    read = text(word(body, numbering=NUMBERING, styles=STYLES))
    assert read.replace("x", "").split() == labels.split()


@pytest.mark.parametrize(
    ("inside", "shown"),
    [
        (run("a", "<strike/>") + run("b ", "<dstrike/><b/>") + run("c"), "~~ab~~ c"),
        ('<pPr><pStyle val="Struck"/></pPr>' + run("a") + run("b", '<strike val="0"/>'), "~~a~~b"),
        (run("$49") + run("99", '<position val="8"/>'), "$49^99^"),
        (
            f"<sdt><sdtPr><showingPlcHdr/></sdtPr>{run('Jane Doe')}</sdt>",
            "[not filled in: Jane Doe]",
        ),
        (run("a", '<rStyle val="Unseen"/>'), "[hidden: a]"),
        (f'<ins author="A"><del author="B">{run("a")}</del></ins>', "[deleted by B: ~~a~~]"),
        (
            f"<moveFrom>{run('a')}</moveFrom><moveTo>{run('a')}</moveTo>",
            "[deleted: ~~a~~][inserted: a]",
        ),
        (run("a", "<rPrChange><rPr><strike/></rPr></rPrChange>"), "a"),
        (field(r'HYPERLINK "http://a.org" \l "b"', run("c")) + run("."), "[c](http://a.org#b)."),
        (field(r'HYPERLINK \l "_Toc1"', run("Rent")), "Rent"),
        (f'<fldSimple instr="HYPERLINK http://a.org">{run("c")}</fldSimple>', "[c](http://a.org)"),
        (field("FORMCHECKBOX", data='<checkBox><default val="0"/><checked/></checkBox>'), "☒"),
        (field("", data='<ddList><result val="1"/><listEntry/><listEntry val="B"/></ddList>'), "B"),
        ('<r><sym font="Wingdings" char="F0FE"/></r>' + run("m", '<rFonts ascii="Symbol"/>'), "☑μ"),
        (
            f"<sdt><sdtPr/><sdtContent>{run('Due')}<r><tab/><t>May</t></r></sdtContent></sdt>",
            "Due\tMay",
        ),
        (
            '<r><AlternateContent><Choice><symEx char="1F60A"/></Choice>'
            "<Fallback><t>😊</t></Fallback></AlternateContent></r>",
            "😊",
        ),
        (f"<oMath><f><num>{run(1)}</num><den>{run(2)}</den></f></oMath>", "(1)/(2)"),
    ],
)
def test_a_word_paragraph_keeps_its_meaning(inside, shown):
    assert text(word(f"<p>{inside}</p>", styles=STYLES)) == shown


def cell(words, settings=""):
    return f"<tc><tcPr>{settings}</tcPr><p>{run(words)}</p></tc>"


WHITE = run("a", '<color val="FFFFFE"/>')
NAVY = '<shd val="clear" fill="000080"/>'
ODT_STYLES = """<style name="W" family="text"><text-properties color="#ffffff"/></style>
    <style name="N" family="paragraph"><paragraph-properties background-color="#000080"/></style>"""
RTF = rb"{\rtf1{\colortbl;\red255\green255\blue255;\red0\green0\blue128;}%b}"


def slide(letters, shape="", beside=""):
    """The tests' deck with other shapes on its first slide."""
    with ZipFile(INPUTS / "deck.pptx") as deck:
        members = {name: deck.read(name) for name in deck.namelist()}
    words = f"<txBody><p><r><rPr><solidFill>{letters}</solidFill></rPr><t>a</t></r></p></txBody>"
    shapes = f"<spTree>{beside}<sp><spPr>{shape}</spPr>{words}</sp></spTree>"
    return zipped(members | {"ppt/slides/slide1.xml": f"<sld><cSld>{shapes}</cSld></sld>"})


@pytest.mark.parametrize(
    ("content", "is_hidden"),
    [
        (word(f"<p>{WHITE}</p>"), True),
        (word("<p>" + run("a", '<sz val="2"/>') + "</p>"), True),
        (word("<p>" + run("a", f'<color val="000080"/>{NAVY}') + "</p>"), True),
        (word(f"<p>{run('a')}</p>", styles='<style><rPr><sz val="2"/></rPr></style>'), False),
        (word(f"<p><pPr>{NAVY}</pPr>{WHITE}</p>"), False),
        (word(f"<tbl><tr><tc><tcPr>{NAVY}</tcPr><p>{WHITE}</p></tc></tr></tbl>"), False),
        (
            word(
                f'<tbl><tblPr><tblStyle val="T"/></tblPr><tr><tc><p>{WHITE}</p></tc></tr></tbl>',
                styles=f'<style styleId="T"><tblStylePr><tcPr>{NAVY}</tcPr></tblStylePr></style>',
            ),
            False,
        ),
        (word(f"<p><r><txbxContent><p>{WHITE}</p></txbxContent></r></p>"), False),
        (word(f"<p>{WHITE}</p>", header='<p><r><anchor behindDoc="1"/></r></p>'), False),
        (opendocument('<p><span style-name="W">a</span></p>', ODT_STYLES), True),
        (opendocument('<p style-name="N"><span style-name="W">a</span></p>', ODT_STYLES), False),
        (RTF % rb"\cf1 a", True),
        (RTF % rb"\fs2 a", True),
        (RTF % rb"\cf1\cb2 a", False),
        (RTF % rb"\cbpat2\plain\cf1 a", False),
        (slide('<schemeClr val="bg1"/>'), True),
        (slide('<srgbClr val="FFFFFF"/>'), True),
        (slide('<srgbClr val="FFFFFF"/>', '<solidFill><srgbClr val="000080"/></solidFill>'), False),
        (slide('<srgbClr val="FFFFFF"/>', beside="<pic/>"), False),
    ],
    ids=range(19),
)
def test_text_that_nobody_can_see_is_marked_as_hidden(content, is_hidden):
    assert ("[hidden: a]" if is_hidden else "a") in text(content).split("\n")


def test_a_checklist_keeps_its_boxes():
    levels = level(0, "bullet", "\uf0fe", '<rPr><rFonts ascii="Wingdings"/></rPr>')
    levels += level(1, "bullet", "☐") + level(2, "bullet", "o")
    numbering = f'<abstractNum abstractNumId="1">{levels}</abstractNum>'
    numbering += '<num numId="1"><abstractNumId val="1"/></num>'
    read = text(word(item(1) + item(1, 1) + item(1, 2), numbering=numbering))
    assert read == "☑ x\n  ☐ x\n    - x"


def test_a_drop_cap_stays_in_its_word():
    initial = f'<p><pPr><framePr dropCap="drop"/></pPr>{run("R")}</p>'
    assert text(word(f"{initial}<p>{run('ent')}</p>")) == "Rent"


def test_edges_that_nearly_meet_make_no_column():
    grid = '<tblGrid><gridCol w="3000"/><gridCol w="7"/><gridCol w="3000"/></tblGrid>'
    wide = '<gridSpan val="2"/>'
    rows = f"<tr>{cell('Tue', wide)}{cell('Wed')}</tr><tr>{cell('')}{cell('late', wide)}</tr>"
    assert text(word(f"<tbl>{grid}{rows}</tbl>")) == "| Tue | Wed |\n| --- | --- |\n|  | late |"


def test_a_merged_amount_is_not_repeated():
    rows = [
        cell("Costs", '<gridSpan val="2"/>'),
        cell("May") + cell("900", '<vMerge val="restart"/>'),
        cell("June") + cell("", "<vMerge/>"),
        '<trPr><gridBefore val="1"/><del/></trPr>' + cell("50"),
    ]
    assert text(word(f"<tbl><tr>{'</tr><tr>'.join(rows)}</tr></tbl>")) == (
        "| Costs |  |\n| --- | --- |\n| May | 900 |\n| June | (as above) |\n"
        "|  | [deleted: ~~50~~] |"
    )


def test_html_that_a_word_file_includes_is_read():
    assert text(word('<altChunk r:id="html"/>', html="<p>Rent <s>900</s></p>")) == "Rent ~~900~~"


def test_a_diagram_keeps_who_is_under_whom():
    points = "".join(f'<pt modelId="{n}"><t><p>{run(n)}</p></t></pt>' for n in ("Ann", "Bo", "Cy"))
    links = '<cxn srcId="Ann" destId="Cy" srcOrd="0"/><cxn srcId="Ann" destId="Bo" srcOrd="1"/>'
    body = '<p><r><graphicData><relIds r:dm="data"/></graphicData></r></p>'
    assert text(word(body, data=points + links)) == "- Ann\n  - Cy\n  - Bo"


def test_a_chart_shows_dates_and_percentages():
    def data(tag, number_format, value):
        return f'<{tag}><formatCode>{number_format}</formatCode><pt idx="0">{value}</pt></{tag}>'

    series = f"<ser>{data('cat', 'm/d/yy', 46388)}{data('val', '0%', 0.07)}</ser>"
    body = '<p><r><graphicData><chart r:id="chart"/></graphicData></r></p>'
    assert text(word(body, chart=series)).endswith("| 2027-01-01 | 7% |")


def test_an_opendocument_list_goes_on_or_starts_again():
    style = """<list-style name="L"><list-level-style-number level="1" num-format="A"
        num-suffix=")"/></list-style>"""
    body = """<list style-name="L"><list-item><p>a</p><p>more</p></list-item></list>
        <list style-name="L" continue-numbering="true"><list-item><p>b</p></list-item>
        <list-item start-value="5"><p>c</p></list-item></list>
        <section display="none"><p>d<s c="2"/>e</p></section>
        <list style-name="L"><list-item><p>f</p></list-item></list>"""
    assert text(opendocument(body, style)) == "A) a\nmore\nB) b\nE) c\n[hidden: d  e]\nA) f"


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        (rb"\ansicpg1251 \'cf\'f0\'e8", "При"),
        (rb"{\fonttbl{\f1\fcharset238 Arial CE;}}{\f1 \'a3\'f3d\'9f} \'a3", "Łódź £"),
        (rb"{\fonttbl\f0\fnil\fcharset128 Osaka;}\f0 \'93\'fa\'96\{", "日本"),
        (rb"\ansicpg1251{\fonttbl{\f1\fcharset0 Arial;}}\'e4\f1\'e4", "дä"),
        (rb"{\fonttbl{\f3\fcharset2{\*\panose 0505}Symbol;}}5 {\f3 m}g", "5 μg"),
        (
            rb"\trowd\cellx2000\cellx4000\intbl a\cell b\nestcell c\nestcell"
            rb"{\*\nesttableprops\trowd\cellx900\cellx1800\nestrow}\cell\row"
            rb"\trowd\cellx1000\cellx2000\cellx4000 d\cell\cell e\cell\row",
            "| a | a | b \\| c \\| |\n| --- | --- | --- |\n| d |  | e |",
        ),
        (rb"a\uc0\u8232 b", "a\nb"),
        (rb"49\up8 99\up0  H\dn4 2\dn0 O", "49^99^ H~2~O"),
        (b"one} two", "one two"),
        (rb"\mac K\'9aln", "Köln"),
        (rb"\u-10179?\u-8704? \uc2\u8364\'3f\'3f!", "😀 €!"),
        (b"a\\\nb \\strike c\\strike0  d", "a\nb ~~c~~ d"),
        (rb"{\pntext 2.\tab}{\*\pn{\pntxta .}}a\par{\pntext\'b7\tab}b", "2. a\n- b"),
        (b"a{\\pict\\bin3 }{\\}b{\\*\\unknown c}", "a[image]b"),
        (rb"{\field{\*\fldinst FORMCHECKBOX{\*\formfield{\ffres1}}}{\fldrslt}}", "☒"),
    ],
)
def test_rtf_from_any_program_reads_as_it_looks(source, shown):
    assert text(rb"{\rtf1\ansi " + source + b"}\0") == shown


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (word("<p><r><drawing><pic/></drawing></r></p>"), "send those as photos"),
        (opendocument("<p><frame><image/></frame></p>"), "send those as photos"),
        (rb"{\rtf1{\pict 00ff}}", "send those as photos"),
        (rb"{\rtf1 The first half", "incomplete"),
        (
            zipped({"mimetype": "opendocument.text", "META-INF/manifest.xml": "encryption-data"}),
            "has a password",
        ),
    ],
    ids=range(5),
)
def test_a_document_without_text_says_what_to_do(content, message):
    with pytest.raises(UserError, match=message):
        text(content)
