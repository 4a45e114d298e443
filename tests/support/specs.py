"""Variations of the tests' specs. They share their programs, so building one costs little."""

from composer.paths import SOURCE_ROOT


def variant(spec, folder, changes):
    """Writes a copy of a spec, given whole or from the repository's root, with text replaced."""
    original = SOURCE_ROOT / spec
    text = original.read_text()
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, new)
    if (interfaces := original.parent / "interfaces").exists():
        (folder / "interfaces").symlink_to(interfaces)
    copy = folder / original.name
    copy.write_text(text.replace('img = ".', f'img = "{original.parent}/.'))
    return copy
