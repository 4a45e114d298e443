"""Says in a spec's terms why a build step failed."""

import os
import re

from composer.build.check.findings import check_sources
from composer.build.progress import StepFailed
from composer.errors import JanusError
from composer.plan.system import System


def explain(failure: StepFailed, system: System) -> JanusError:
    reasons = [f"{failure}: {_why(symbol, system)}{at}" for symbol, at in failure.undefined.items()]
    if any(symbol in system.catalog.owners for symbol in failure.undefined) or re.search(
        r"fatal error: interfaces/", failure.output
    ):
        try:
            check_sources(system)
            system.document.problems.raise_if_any()
        except JanusError as error:
            return JanusError("\n".join([*(reasons or [str(failure)]), str(error)]))
    return JanusError("\n".join(reasons) or f"{failure}{_header_hint(failure.output)}")


def _header_hint(output: str) -> str:
    missing = re.search(r"fatal error: ([^/].*): No such file or directory", output)
    folders = ("/usr/include", "/usr/include/x86_64-linux-gnu")
    if missing and any(os.path.isfile(f"{folder}/{missing[1]}") for folder in folders):
        return f': for the host\'s <{missing[1]}>, add "/usr/include" to "include"'
    return ""


def _why(symbol: str, system: System) -> str:
    owners = system.catalog.owners
    if symbol in owners:
        return (
            f"it calls {symbol} without #include <interfaces/{owners[symbol]}.h>, "
            'whose server must also be in its "deps"'
        )
    if served := owners.get(symbol.removeprefix("serve_")):
        return f'it implements "{served}", but does not define {symbol}'
    return f'it uses {symbol}, which neither its sources nor its "libraries" define'
