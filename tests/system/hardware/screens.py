"""Reads the text off a machine's screen."""

from composer.image.iso import read_font

_TEXT_MODE_SIZE = (720, 400)
_TEXT_MEMORY = 0xB8000
_COLUMNS, _ROWS = 80, 25
_WIDTH, _HEIGHT = 8, 16
_DOTS = bytes.maketrans(bytes(range(256)), b"0" * 255 + b"1")
_INVERSE = bytes.maketrans(b"01", b"10")


def read_screen(machine):
    """Its rows, blanks included. A cell that is no glyph, plain or inverse, reads as a NUL."""
    machine.command("screendump", filename="screen.ppm")
    _, size, _, pixels = (machine.folder / "screen.ppm").read_bytes().split(b"\n", 3)
    width, height = map(int, size.split())
    if (width, height) == _TEXT_MODE_SIZE:
        text = machine.memory(_TEXT_MEMORY, 2 * _COLUMNS * _ROWS)[::2].decode("cp437")
        return [text[row * _COLUMNS :][:_COLUMNS] for row in range(_ROWS)]

    dots = pixels[::3].translate(_DOTS)
    lines = [dots[y * width : (y + 1) * width] for y in range(height)]
    if height >= 1400:
        lines = [line[::2] for line in lines[::2]]
    glyphs = _glyphs()
    return [
        "".join(
            glyphs.get(b"".join(line[x : x + _WIDTH] for line in lines[y : y + _HEIGHT]), "\0")
            for x in range(0, len(lines[0]) - _WIDTH + 1, _WIDTH)
        )
        for y in range(0, len(lines) - _HEIGHT + 1, _HEIGHT)
    ]


def _glyphs():
    font = read_font()
    glyphs = {}
    for index in range(len(font) // _HEIGHT):
        dots = "".join(f"{line:08b}" for line in font[index * _HEIGHT :][:_HEIGHT]).encode()
        glyphs[dots] = glyphs[dots.translate(_INVERSE)] = chr(ord(" ") + index)
    return glyphs
