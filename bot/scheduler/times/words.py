"""The vocabulary of times: each English or German word that can carry one, and its token.

The grammar sees only tokens, which are English words or digits. Any other word is a `NOUN`.
"""

from collections.abc import Iterable
from functools import cache

from unicode_rbnf import FormatPurpose, RbnfEngine

from bot.scheduler.times import holidays


def _spelled(table: str) -> dict[str, str]:
    """Turn `one: eins, two` into {"one": "one", "eins": "one", "two": "two"}.

    A `_` joins the words of one spelling, or the tokens that it stands for.
    """
    found = {}
    for entry in table.split(", "):
        token, _colon, spellings = entry.partition(":")
        for spelling in (token, *spellings.split()):
            found[spelling.replace("_", " ")] = token.replace("_", " ")
    return found


WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
SHORT_WEEKDAYS = [name[:3] for name in WEEKDAYS]
MONTHS = ["january", "february", "march", "april", "may", "june", "july", "august"]
MONTHS += ["september", "october", "november", "december"]
DAYS_AHEAD = {"ereyesterday": -2, "yesterday": -1, "today": 0, "tomorrow": 1, "overmorrow": 2}
# The hour that a part of the day stands for when no clock time comes with it.
DAYPARTS = {"morning": 9, "noon": 12, "afternoon": 15, "evening": 19, "night": 22, "midnight": 24}
SECONDS_IN = {"sec": 1, "minute": 60, "h": 3600, "hour": 3600}
DAYS_IN = {"day": 1, "week": 7, "fortnight": 14}
MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
RHYTHMS = {
    "hourly": (1, "hour"),
    "daily": (1, "day"),
    "weekly": (1, "week"),
    "fortnightly": (2, "week"),
    "monthly": (1, "month"),
    "quarterly": (3, "month"),
    "semiannually": (6, "month"),
    "yearly": (1, "year"),
}

# Tokens of words that carry no time. The plurals may be what a number before them counts.
NOUN, PLURAL, GERMAN_PLURAL = "noun", "nouns", "nomen"
MEASURE, LABEL, FILLER = "measure", "label", "~"
NOUNS = {NOUN, PLURAL, GERMAN_PLURAL, MEASURE, LABEL}

_DAYS = _spelled(
    "monday: montag, tuesday: dienstag, wednesday: mittwoch, thursday: donnerstag, "
    "friday: freitag, saturday: samstag sonnabend, sunday: sonntag, "
    "today: heute heut tdy 2day, tomorrow: morgen tmrw tmrrw tmr tmw tomo tomoz 2moro 2morrow, "
    "overmorrow: übermorgen day_after_tomorrow the_day_after_tomorrow, "
    "yesterday: gestern, ereyesterday: vorgestern day_before_yesterday the_day_before_yesterday"
)
_PARTS_OF_DAYS = _spelled(
    "morning: vormittag morn forenoon, noon: midday mittag mittagszeit noontime lunchtime, "
    "afternoon: nachmittag, evening: abend, night: nacht nite, midnight: mitternacht"
)
_OTHERS = _spelled(
    "mon: mo, tue: tues di, wed: weds mi, thu: thur thurs, fri: fr, sat: sa, sun, "
    "january: januar jänner, february: februar feb, march: märz mär mrz, april: apr, may: mai, "
    "june: juni jun, july: juli jul, august: aug, september: sept sep, october: oktober oct okt, "
    "november: nov, december: dezember dec dez, jan, mar, "
    "weekend: wochenende week-end, weekends: wochenenden wochenends, "
    "weekday: workday werktag wochentag arbeitstag working_day business_day work_day week_day, "
    "weekdays: workdays werktags wochentags werktagen werktage wochentagen arbeitstagen "
    "arbeitstage working_days business_days work_days unter_der_woche, "
    "today_evening: tonight, today_night: tonite 2nite, mornings, noons: lunchtimes middays, "
    "afternoons, evenings, nights, every_night: nightly, weekday_nights: weeknights, "
    "early_morning: first_thing, middle_morning: mid-morning, middle_afternoon: mid-afternoon, "
    "in_the_morning: morgens vormittags in_der_früh, at_noon: mittags, "
    "in_the_afternoon: nachmittags, in_the_evening: abends, at_night: nachts, "
    "at_midnight: mitternachts, "
    "sec: secs seconds sek sekunde sekunden, minute: min mins minutes minuten, "
    "hour: hr hrs hours std stunde stunden, day: days tag tage tagen tages, "
    "week: weeks wk wks woche wochen, fortnight: fortnights, "
    "month: months mth mths monat monats monate monaten, "
    "week_time: week's_time weeks'_time, fortnight_time: fortnight's_time, "
    "month_time: month's_time months'_time, hour_time: hour's_time hours'_time, "
    "quarter: quarters viertel quartal quartals quartale quartalen, "
    "year: years yr yrs jahr jahre jahren jahres, "
    "15_minute: viertelstunde quarter_of_an_hour quarter_hour viertel_stunde, "
    "45_minute: dreiviertelstunde dreiviertel_stunde three_quarters_of_an_hour, "
    "6_month: half_a_year halben_jahr halbe_jahr halbjahr, half, halb, dreiviertel, "
    "0,5: half_a half_an halbe halben, 1,5: anderthalb eineinhalb, 2,5: zweieinhalb, "
    # English has one word for "weekly report" and "report weekly", and German has two.
    "hourly, daily, weekly, fortnightly: biweekly bi-weekly, monthly, quarterly, yearly, "
    "semiannually: semi-annually half-yearly, every_hour: stündlich, "
    "every_day: everyday täglich tägl tgl, every_week: wöchentlich, "
    "every_2_week: zweiwöchentlich vierzehntägig 14-tägig, every_month: monatlich, "
    "every_3_month: vierteljährlich quartalsweise, every_6_month: halbjährlich, "
    "every_year: annually jährlich alljährlich, "
    "every_30_minute: half-hourly halbstündlich, every_15_minute: viertelstündlich, "
    "every: each jede jeden jedem jeder jedes, all: alle allen, always: immer jeweils, "
    "other, every_other: alternate alternating every_alternate, "
    "times: mal, 1_times: once einmal, 2_times: twice, total: insgesamt altogether in_total, "
    "oclock: o'clock o_clock, uhr, pm: p.m p_m, a.m: a_m, now: jetzt, "
    "this: diese diesen diesem dieser dieses, last: letzte letzten letzter letztes letztem, "
    "next: following nächste nächsten nächster nächstes nächstem folgenden, "
    "coming: upcoming kommende kommenden kommender kommendes, "
    "afternext: after_next after_the_next übernächste übernächsten übernächster übernächstes, "
    "previous: prior vorige vorigen vergangenen vergangene vorletzte vorletzten penultimate, "
    "early: frühen very_early bright_and_early, frueh: ganz_früh sehr_früh, "
    "late: spät späten, later: später hence, ago: earlier früher vorher, "
    "end: ende, start: beginning anfang, middle: mid mitte, "
    "end_of_the_month: monatsende, start_of_the_month: monatsanfang monatsersten, "
    "middle_of_the_month: monatsmitte, end_of_the_year: jahresende, "
    "before: vor, after: nach, past, until: till til bis, through: thru, "
    "starting: ab beginnend as_of starting_from starting_on, within: innerhalb binnen, "
    "except: außer ausser excluding but_not except_for, not: nicht, only: nur, "
    "lang, between: zwischen, during: während, "
    "at: um gegen around @ circa ca at_about at_around right_at exactly_at sometime_around "
    "so_um so_gegen genau_um etwa_um spätestens_um, on, in: im, by, from: von vom seit since, "
    "of: des, to, for: für zum zur, about: wegen über re regarding, per: pro, "
    "the: der die das den dem, a: an ein eine einer einem einen eines ner, "
    "and: und & +, or: oder, oh, sharp: pünktlich punkt, -: – —, time: zeit, "
    "my: your his her our their mein meine meinen meinem meiner unserer seiner ihrer, "
    "my_time: local_time, zone=?: their_time his_time her_time ihrer_zeit seiner_zeit, "
    # These name a time, but none that code can work out.
    "sometime: soon asap eod cob end_of_day sunrise sunset at_dawn by_dawn dusk bedtime "
    "dinnertime overnight irgendwann bald nachher demnächst feierabend tagsüber "
    "sonnenaufgang sonnenuntergang after_work before_work after_school before_school before_bed "
    "nach_der_arbeit vor_der_arbeit nach_der_schule, "
    "someday: eow eom kw payday midweek, "
    "sometimes: bimonthly bi-monthly biannually semiweekly regularly repeatedly regelmäßig "
    "mehrmals, "
    "meal: breakfast brunch lunch dinner supper frühstück mittagessen abendessen essen, "
    "season: spring summer autumn fall winter frühling frühjahr sommer herbst ramadan eid "
    "diwali hanukkah passover advent karneval fasching fastnacht holidays ferien q1 q2 q3 q4, "
    "few: couple several paar einigen hundred thousand hundert tausend, "
    f"{MEASURE}: € $ £ % euro euros eur dollar dollars usd pounds chf cent percent prozent "
    "kg g mg ml l km cm mm inch mile liter litres gramm grad degrees stück floor stock etage, "
    f"{LABEL}: room gate platform line bus no nr number page chapter episode part "
    "size invoice order ticket flat apartment version step level channel table "
    "zimmer raum gleis linie nummer seite kapitel folge teil größe rechnung tisch, "
    f"{NOUN}: good_morning good_afternoon good_evening good_night guten_morgen guten_abend "
    "gute_nacht geburtstag nach_hause time_sheet pt_session pt_appointment pt_exercises ct_scan "
    # One letter away from a day.
    "morgan moreno margen mögen morden hüte sturdy sundae sundry, "
    f"{FILLER}: please bitte with without mit ohne because that if when so but is are ist "
    "dass ob wenn weil again wieder too also noch mich me"
)
_SPELLED_OUT = 100
_ORDINALS = 31
_WITHOUT_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "’": "'"})


def plain(word: str) -> str:
    """Return a word in lower case, with umlauts as they are typed on a keyboard without them."""
    return word.casefold().translate(_WITHOUT_UMLAUTS)


@cache
def vocabulary() -> dict[str, str]:
    """Return the tokens for each spelling, which may be of several words."""
    names = holidays.spellings() | _DAYS | _PARTS_OF_DAYS | _OTHERS
    names |= {f"{name}s": f"{day}s" for name, day in _DAYS.items() if day in WEEKDAYS}
    return {plain(name): token for name, token in (_numbers() | names).items()}


def spellings(tokens: Iterable[str]) -> dict[str, str]:
    """Return the single words for these tokens, each with its token."""
    wanted, known = set(tokens), (_numbers() | _DAYS | _PARTS_OF_DAYS).items()
    return {
        name: it for name, it in known if it in wanted and name.isalpha() and name not in _OTHERS
    }


@cache
def days() -> list[str]:
    """Return the full names of days, which are also the first halves of German compounds."""
    return [plain(name) for name in _DAYS if name.isalpha() and len(name) > 4]


@cache
def _numbers() -> dict[str, str]:
    """Map four and vier to `4`, fourth to `4th`, vierte to `4.` and viermal to `4 times`."""
    found = {"a couple of": "2"}
    for language, mark in (("en", "th"), ("de", ".")):
        speller = RbnfEngine.for_language(language)
        for number in range(1, _SPELLED_OUT):
            for name in speller.format_number(number).text_by_ruleset.values():
                found[name] = str(number)
                if language == "de":
                    found[f"{name}mal"] = f"{number} times"
        for number in range(1, _ORDINALS + 1):
            names = speller.format_number(number, FormatPurpose.ORDINAL).text_by_ruleset.values()
            found |= dict.fromkeys(names, f"{number}{mark}")
    return found | {name.replace("-", " "): token for name, token in found.items()}
