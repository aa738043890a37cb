"""Make users' text drawable: find fonts for its characters, and spell out those that no font has."""

from collections.abc import Iterable
from functools import cache

from matplotlib import font_manager

BUNDLED_FAMILY = "DejaVu Sans"


class Lettering:
    """`families` holds the installed fonts that the texts need."""

    def __init__(self, texts: Iterable[str], *, viewer_has_fonts: bool) -> None:
        self.families: list[str] = []
        missing = {character for text in texts for character in text if character.isprintable()}
        for family, path in _installed_fonts().items():
            if not missing:
                break
            font = font_manager.get_font(path)
            if found := {character for character in missing if font.get_char_index(ord(character))}:
                self.families.append(family)
                missing -= found
        self._missing = set() if viewer_has_fonts else missing

    def fit(self, text: str, width: int) -> str:
        """Return one line of at most `width` characters, in which different labels still look different."""
        if len(text) > width:
            text = f"{text[: width * 2 // 3]}…{text[-(width // 3 - 1) :]}"
        return "".join(map(self._drawable, text))

    def _drawable(self, character: str) -> str:
        if character in self._missing:
            return f"<{ord(character):04X}>"
        return character if character.isprintable() else " "


@cache
def _installed_fonts() -> dict[str, str]:
    """Return each upright family's file, the best match for the bundled font first."""

    def mismatch(font: font_manager.FontEntry) -> tuple[bool, ...]:
        # The regional CJK fonts share their characters; SC draws them as simplified Chinese does.
        name = font.name
        return name != BUNDLED_FAMILY, "Sans" not in name, "Mono" in name, not name.endswith("SC")

    return {
        font.name: font.fname
        for font in sorted(font_manager.fontManager.ttflist, key=mismatch)
        # Last Resort claims every character, and draws a box for each.
        if font.style == "normal" and font.weight == 400 and not font.name.startswith("Last Resort")
    }
