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
_MOST_SCALE = 4


def draw_banner(word: str, caption: str, style: str, width: int, height: int) -> list[Line]:
    """As large as fits in `height`. The caption repeats the word as text."""
    pixels = [".".join(_LETTERS[letter][row] for letter in word) for row in range(_ROWS)]
    wide = min((width - 2) // len(pixels[0]), 2 * min((height - 2) // _ROWS, _MOST_SCALE))
    texts: list[str] = []
    for row in pixels if wide else ():
        texts += [row.replace("#", "█" * wide).replace(".", " " * wide)] * max(wide // 2, 1)
    margin = [""] * (len(texts) + 4 <= height)
    texts = ["", *texts, *margin, clip(caption, width), *margin]
    return [[(text.center(width), style)] for text in texts]
