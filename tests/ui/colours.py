"""A screen with its colours in words, so that a diff shows what turned from red to green."""

import colorsys
from itertools import groupby

HUES = {20: "red", 70: "yellow", 170: "green", 210: "cyan", 250: "blue", 320: "purple", 360: "red"}
GREYS = {0.11: "black", 0.3: "charcoal", 0.45: "dark grey", 0.8: "grey", 1: "white"}
SHADES = ("black", "charcoal")
"""Behind bars and the cursor. Naming them on each piece would bury the colours that matter."""


def word_for(colour):
    """`colour` is "#rrggbb". The tables give the upper end of each word's hue or lightness."""
    parts = [part / 255 for part in bytes.fromhex(colour[1:])]
    hue, lightness, _ = colorsys.rgb_to_hls(*parts)
    if max(parts) - min(parts) < 0.18:
        return next(word for most, word in GREYS.items() if lightness <= most)
    word = next(word for most, word in HUES.items() if hue * 360 <= most)
    return f"dark {word}" if lightness < 0.45 else word


def in_words(strips, theme):
    """Each styled piece as «bold red: text», then the exact colours behind those words."""
    plain, exact = (theme.foreground, theme.background), set()

    def name(colour):
        code = colour.get_truecolor().hex
        exact.add(f"{word_for(code)} is {code}")
        return word_for(code)

    def look(segment):
        style = segment.style
        if not style:
            return ""
        seen = segment.text.strip() or style.reverse
        words = [each for each in ("bold", "dim", "reverse") if seen and getattr(style, each)]
        if seen and style.color and style.color.get_truecolor().hex != plain[0]:
            words.append(name(style.color))
        if style.bgcolor and style.bgcolor.get_truecolor().hex != plain[1]:
            behind = name(style.bgcolor)
            words += [] if behind in SHADES else [f"on {behind}"]
        return " ".join(words)

    def line(strip):
        pieces = [(how, "".join(each.text for each in run)) for how, run in groupby(strip, look)]
        return "".join(f"«{how}: {text}»" if how else text for how, text in pieces).rstrip()

    lines = [line(strip) for strip in strips]
    return "\n".join([*lines, "", f"plain text is {plain[0]} on {plain[1]}", *sorted(exact)])
