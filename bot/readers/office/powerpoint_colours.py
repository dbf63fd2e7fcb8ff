"""The colours of a slide's text and of what is behind it, as far as they are plain."""

from functools import cached_property
from xml.etree.ElementTree import Element

from bot.readers.office.markup import WHITE
from bot.readers.office.package import Part, attribute

_FILLS = ("noFill", "solidFill", "gradFill", "blipFill", "pattFill", "grpFill")


class Colours:
    """Colours are six hexadecimal digits, or "" if they are unknown."""

    def __init__(self, slide: Part) -> None:
        layouts = slide.related("slideLayout")
        masters = [master for layout in layouts for master in layout.related("slideMaster")]
        self._layers = [part.xml for part in (slide, *layouts, *masters)]
        self._theme = masters[0].related_xml("theme") if masters else Element("")
        paths = ("clrMapOvr/overrideClrMapping", "clrMap")
        maps = (each for layer in self._layers for path in paths for each in layer.iterfind(path))
        self._roles = next((each.attrib for each in maps), {})

    def of(self, fill: Element | None) -> str:
        """Return the colour of a `solidFill`, unless it is lightened or transparent."""
        if fill is None or len(fill) != 1 or len(fill[0]):
            return ""
        name = fill[0].get("val", "")
        if fill[0].tag != "schemeClr":
            return name if fill[0].tag == "srgbClr" else ""
        scheme = self._theme.iterfind("themeElements/clrScheme/*")
        found = next((each for each in scheme if each.tag == self._roles.get(name, name)), None)
        return attribute(found, "srgbClr") or attribute(found, "sysClr", "lastClr")

    def behind(self, shape: Element) -> str:
        """Return the shape's own colour, or white if the slide is so and nothing lies on it."""
        return self.of(shape.find("spPr/solidFill")) if _is_filled(shape) else self._ground

    @cached_property
    def _ground(self) -> str:
        if any(_is_filled(each) for layer in self._layers for each in layer.iter()):
            return ""
        for ground in (each for layer in self._layers for each in layer.iterfind("cSld/bg/*")):
            is_plain = ground.get("idx") == "1001"  # The theme's first kind of background.
            colour = self.of(ground if is_plain else ground.find("solidFill"))
            return colour if colour.lower() == WHITE else ""
        return ""


def _is_filled(shape: Element) -> bool:
    if shape.tag != "sp":
        return shape.tag in ("pic", "graphicFrame")
    fill = next((each.tag for each in shape.iterfind("spPr/*") if each.tag in _FILLS), "")
    return fill != "noFill" if fill else attribute(shape, "style/fillRef", "idx") not in ("", "0")
