"""Finds the folder that an entry's `img` names."""

import os

from composer.errors import JanusError
from composer.paths import SOURCE_ROOT
from composer.spec.document.table import Table
from composer.spec.problems import near_miss, near_path, quoted
from composer.spec.recipe import Recipe, Recipes
from composer.spec.recipe_paths import is_path
from composer.spec.scheduling import EXTENSION

_SHIPPED_COMPONENTS = SOURCE_ROOT / "components"


def find_recipe(table: Table, img: str | None, recipes: Recipes) -> Recipe | None:
    if img is None:
        return None
    beside = table.path.parent / img
    if is_path(img):
        if not os.path.isdir(beside):
            hint = near_path(img, table.path.parent)
            table.complain("img", f"{quoted(img)} is no folder (paths count from the spec){hint}")
            return None
        folder = beside.resolve()
    else:
        shipped = [path.name for path in _SHIPPED_COMPONENTS.glob("*/") if path != EXTENSION]
        if img not in shipped:
            hint = near_path(img, beside) if "\\" in img else near_miss(img, shipped)
            if img and os.path.isdir(beside):
                hint = f"; for your folder write {quoted('./' + img)}"
            table.complain("img", f"Janus ships no component {quoted(img)}{hint}")
            return None
        folder = _SHIPPED_COMPONENTS / img
    try:
        recipe = recipes.component(folder)
    except JanusError as error:
        table.problems.absorb(error)
        return None
    if not recipe.sources and not recipe.upstream:
        table.complain("img", f"{quoted(img)} holds no .c, .s, .S or .asm file")
    return recipe
