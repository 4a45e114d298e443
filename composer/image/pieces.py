"""Writes an image without ever holding its archives in memory."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from composer.files import replacing
from composer.image.stored import StoredArchive

# The bytes among an image's pieces hold each archive's digest.
Piece = bytes | StoredArchive


def size_of(piece: Piece) -> int:
    return len(piece) if isinstance(piece, bytes) else piece.size


def write_pieces(image: Path, pieces: Sequence[Piece]) -> None:
    with replacing(image) as partial, partial.open("wb") as output:
        for piece in pieces:
            if isinstance(piece, bytes):
                output.write(piece)
            else:
                with piece.file.open("rb") as archive:
                    shutil.copyfileobj(archive, output)


def holds_pieces(image: Path, pieces: Sequence[Piece]) -> bool:
    if not image.is_file() or image.stat().st_size != sum(map(size_of, pieces)):
        return False
    with image.open("rb") as file:
        for piece in pieces:
            if not isinstance(piece, bytes):
                file.seek(piece.size, 1)
            elif file.read(len(piece)) != piece:
                return False
    return True
