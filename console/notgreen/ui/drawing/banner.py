"""A word that can be read across a room."""

from notgreen.ui.drawing.lines import Line, clip

_LETTERS = {
    "A": (".##.", "#..#", "####", "#..#", "#..#"),
    "E": ("####", "#...", "###.", "#...", "####"),
    "F": ("####", "#...", "###.", "#...", "#..."),
    "I": ("###", ".#.", ".#.", ".#.", "###"),
    "K": ("#..#", "#.#.", "##..", "#.#.", "#..#"),
    "L": ("#...", "#...", "#...", "#...", "####"),
    "N": ("#..#", "##.#", "#.##", "#..#", "#..#"),
    "O": (".##.", "#..#", "#..#", "#..#", ".##."),
    "R": ("###.", "#..#", "###.", "#.#.", "#..#"),
    "S": (".###", "#...", ".##.", "...#", "###."),
    "T": ("###", ".#.", ".#.", ".#.", ".#."),
    "U": ("#..#", "#..#", "#..#", "#..#", ".##."),
    "W": ("#...#", "#...#", "#.#.#", "##.##", "#...#"),
}
_ROWS = 5


def draw_banner(word: str, caption: str, style: str, width: int, height: int) -> list[Line]:
    """In about a quarter of `height`. The caption repeats the word as text."""
    pixels = [".".join(_LETTERS[letter][row] for letter in word) for row in range(_ROWS)]
    wide = min((width - 2) // len(pixels[0]), 2 * max(height // 17, 1))
    texts = [""]
    if wide and height >= 16:
        for row in pixels:
            texts += [row.replace("#", "█" * wide).replace(".", " " * wide)] * max(wide // 2, 1)
        texts.append("")
    texts += [clip(caption, width)]
    return [[(text.center(width), style)] for text in texts]
