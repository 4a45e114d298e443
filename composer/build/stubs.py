"""Writes both sides of an interface in C."""

from composer.spec.idl.interface import Interface
from composer.spec.idl.syntax import C_TYPES, MAX_ARGUMENTS, Function

_ARGUMENT_WORDS = ("a", "b", "c", "d")  # as JANUS_EXPORT names them
_RESULT_WORDS = ("first", "second")
_SWITCH_THREADS = ("sched", "sched_wait")


def header(interface: Interface) -> str:
    """<interfaces/NAME.h>: constants, client stubs, and what a server must define."""
    lines = [
        f"/* Generated from {interface.name}.idl. */",
        *_comment(interface.comment),
        "#pragma once",
        "",
        "#include <janus/call.h>",
        "",
    ]
    if interface.constants:
        lines.append("enum {")
        for constant in interface.constants:
            lines += [f"    {line}" for line in _comment(constant.comment)]
            lines.append(f"    {constant.name} = {constant.value},")
        lines += ["};", ""]
    call = "janus_call_scheduler" if interface.name in _SWITCH_THREADS else "janus_call"
    for function in interface.functions:
        lines += _client(interface.symbol(function), function, call)
    first = interface.symbol(interface.functions[0])
    lines += [
        "/* Makes a region that the caller shares with this interface's server. */",
        f"static inline long {interface.name}_share(size_t size, struct janus_region *region)",
        "{",
        f"    return janus_share(&janus_import_{first}, size, region);",
        "}",
        "",
    ]
    return "\n".join(lines)


def server(interface: Interface) -> str:
    """The exports, which turn a call's words into a call of serve_INTERFACE_FUNCTION."""
    lines = [
        f"/* Generated from {interface.name}.idl. */",
        f"#include <interfaces/{interface.name}.h>",
        "",
    ]
    for function in interface.functions:
        lines += _export(interface.symbol(function), function)
    return "\n".join(lines)


def _client(symbol: str, function: Function, call: str) -> list[str]:
    parameters = ", ".join(
        [f"{C_TYPES[word.type]} {word.name}" for word in function.arguments]
        + [f"{C_TYPES[word.type]} *{word.name}" for word in function.results]
    )
    words = [f"(uint64_t){word.name}" for word in function.arguments]
    words += ["0"] * (MAX_ARGUMENTS - len(words))
    stores = [
        f"        *{word.name} = ({C_TYPES[word.type]})janus_answer.{source};"
        for word, source in zip(function.results, _RESULT_WORDS, strict=False)
    ]
    return [
        f"JANUS_IMPORT({symbol}, {function.signature:#x});",
        "",
        *_comment(function.comment),
        f"static inline long {symbol}({parameters or 'void'})",
        "{",
        "    struct janus_answer janus_answer =",
        f"        {call}(&janus_import_{symbol}, {', '.join(words)});",
        "",
        *(["    if (janus_answer.status >= 0) {", *stores, "    }"] if stores else []),
        "    return janus_answer.status;",
        "}",
        "",
        f"long serve_{symbol}({parameters or 'void'});",
        "",
    ]


def _export(symbol: str, function: Function) -> list[str]:
    results = {f"result{index}": word for index, word in enumerate(function.results)}
    arguments = [
        f"({C_TYPES[word.type]}){source}"
        for word, source in zip(function.arguments, _ARGUMENT_WORDS, strict=False)
    ] + [f"&{name}" for name in results]
    first, second, *_ = [f"(uint64_t){name}" for name in results] + ["0", "0"]
    return [
        f"JANUS_EXPORT({symbol})",
        "{",
        *(f"    {C_TYPES[word.type]} {name} = 0;" for name, word in results.items()),
        f"    long status = serve_{symbol}({', '.join(arguments)});",
        f"    JANUS_LIST_EXPORT({symbol}, {function.signature:#x});",
        f"    JANUS_REPLY(status, {first}, {second});",
        "}",
        "",
    ]


def _comment(lines: tuple[str, ...]) -> list[str]:
    """Each line is a whole comment, so that a backslash at its end joins nothing."""
    safe = ("".join(c if c.isprintable() else " " for c in line) for line in lines)
    return [f"/* {line.replace('*/', '* /').replace('/*', '/ *')} */" for line in safe]
