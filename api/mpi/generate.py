"""Writes what follows from signatures.txt and constants.txt to standard output."""

from __future__ import annotations

import argparse
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

HERE = Path(__file__).parent
NOTICE = "Made by api/mpi/generate.py. Do not edit."

# The table's own types in C: as usual, and in a large-count twin.
WIDENED = {"count": ("int", "MPI_Count"), "disp": ("int", "MPI_Aint"), "span": ("MPI_Aint", "MPI_Count")}
PLAIN = {"bool": "int", "index": "int", "range": "int", "strings": "char **"}
POINTED_AT = {"buffer": "void", "pointer": "void", "string": "char"}

# Handles that the entry point looks up, and what the implementation gets for them.
OBJECTS = {
    "Comm": "struct wf_comm",
    "Group": "struct wf_group",
    "Info": "struct wf_mpi_info",
    "Session": "struct wf_mpi_session",
    "Errhandler": "struct wf_mpi_errhandler",
}


def c_type(name: str) -> str:
    return "MPI_" + name if name[0].isupper() else name


@dataclass(frozen=True)
class Parameter:
    direction: str
    type: str
    name: str
    length: str | None = None  # None for a scalar, and empty if no other parameter holds it.
    unchecked: bool = False

    @property
    def is_callback(self) -> bool:
        return "_function" in self.type

    @property
    def is_object(self) -> bool:
        return self.type in OBJECTS and self.direction == "in" and self.length is None and not self.unchecked

    @property
    def is_view(self) -> bool:
        return self.type in WIDENED and self.length is not None

    @property
    def is_pointer(self) -> bool:
        by_address = self.type in POINTED_AT or self.type == "Status" or self.is_callback
        return by_address or self.direction != "in" or self.length is not None

    def null_test(self) -> str | None:
        opaque = self.type == "buffer" or (self.type, self.direction) == ("pointer", "in")
        if self.unchecked or opaque or not self.is_pointer or self.length == "":
            return None
        return f"!{self.name} && {self.length} > 0" if self.length not in (None, "1") else f"!{self.name}"

    def declaration(self, large: bool, name: str) -> str:
        if self.type == "...":
            return "..."
        base = c_type((PLAIN | POINTED_AT).get(self.type, self.type))
        if self.type in WIDENED:
            base = WIDENED[self.type][large]
        # The standard leaves const off some inputs.
        writable = self.direction != "in" or self.is_callback or self.type in ("pointer", "strings", "range")
        if self.is_pointer and not writable:
            base = "const " + base
        if self.length is not None and not self.unchecked:
            declarator = name + ("[][3]" if self.type == "range" else "[]")
        else:
            declarator = "*" * self.is_pointer + name
        return base + declarator if base.endswith("*") else f"{base} {declarator}".rstrip()

    def inner_type(self) -> str:
        if self.is_object:
            return OBJECTS[self.type] + " *"
        return "struct wf_counts" if self.is_view else self.declaration(True, "")


@dataclass(frozen=True)
class Function:
    chapter: str
    name: str
    parameters: tuple[Parameter, ...]
    flags: dict[str, str]
    implementation: str
    large: bool = False
    form: tuple[Parameter, ...] = ()  # What a nonblocking or persistent collective adds.

    @property
    def result(self) -> str:
        return c_type(self.flags.get("returns", "int"))

    @property
    def symbol(self) -> str:
        return f"{self.flags.get('prefix', 'MPI')}_{self.name}"

    def prototype(self, prefix: str) -> str:
        """The prefix is MPI or PMPI."""
        declarations = ", ".join(each.declaration(self.large, each.name) for each in self.parameters + self.form)
        return f"{self.result} {prefix.removesuffix('MPI')}{self.symbol}({declarations or 'void'})"


def read_table(name: str) -> Iterator[tuple[str, str]]:
    """Yields each line with the heading that it stands under."""
    heading = ""
    for line in (HERE / name).read_text().splitlines():
        if line.startswith("["):
            heading = line
        elif line and not line.startswith("#"):
            yield heading, line


def parse(pattern: str, text: str) -> re.Match[str]:
    match = re.fullmatch(pattern, text)
    if not match:
        raise SystemExit(f"signatures.txt: cannot read '{text}'")
    return match


def parse_parameter(text: str) -> Parameter:
    match = parse(r"(?:(out|inout) )?(?:(\w+) )?([\w.]+)(?:\[(\w*)\])?(\?)?", text)
    direction, kind, name, length, mark = match.groups()
    if not kind:
        is_type = not name[0].islower() or name in WIDENED | PLAIN | POINTED_AT
        kind, name = (name, name.lower()) if is_type else ("int", name)
    return Parameter(direction or "in", kind, name, length, bool(mark))


def read_signatures(abi: str = "standard") -> Iterator[Function]:
    extras = [] if abi == "standard" else read_table(f"{abi}-signatures.txt")
    for heading, line in [*read_table("signatures.txt"), *extras]:
        chapter, shared_flags = parse(r"\[(.*)\](.*)", heading).groups()
        name, listed, own_flags = parse(r"(\w+)\((.*)\)(.*)", line).groups()
        flags = dict(flag.partition("=")[::2] for flag in (shared_flags + own_flags).split())
        parameters = tuple(parse_parameter(text) for text in listed.split(", ") if text)
        yield Function(chapter, name, parameters, flags, "wf_mpi_" + flags.get("as", name).lower())


def all_functions(abi: str = "standard") -> Iterator[Function]:
    info, request = parse_parameter("Info"), parse_parameter("out Request")
    for function in read_signatures(abi):
        forms = [function]
        if "forms" in function.flags:
            forms.append(replace(function, name="I" + function.name.lower(), form=(request,)))
            forms.append(replace(function, name=function.name + "_init", form=(info, request)))
        for form in forms:
            yield form
            if "narrow" not in form.flags and any(each.type in WIDENED for each in form.parameters):
                yield replace(form, name=form.name + "_c", large=True)


def defined_in_sources() -> set[str]:
    sources = "".join(path.read_text() for path in HERE.rglob("*.c"))
    return set(re.findall(r"^\w+ (wf_mpi_\w+)\(", sources, re.MULTILINE))


def wrap(text: str, indent: str = "    ") -> str:
    """Breaks after commas only."""
    unbreakable = re.sub(r"(?<!,) ", "\0", text)
    return textwrap.fill(unbreakable, 120, subsequent_indent=indent, break_long_words=False).replace("\0", " ")


def constants(abi: str) -> Iterator[str]:
    (_, titles), *rows = read_table("constants.txt")
    column = titles.split().index(abi)
    for heading, group in groupby(rows, lambda row: row[0]):
        yield f"\n/* {heading[1:-1]} */"
        for fields in (line.split() for _, line in group):
            name, kind, value = fields[0], fields[1], fields[column]
            if value in ("-", f"MPI_{name}"):  # The template declares the variables.
                continue
            if kind != "int":
                value = f"(({c_type(kind).replace('*', ' *', 1)}){value})"
            yield f"#define MPI_{name} " + (f"({value})" if value.startswith("-") else value)


def prototypes(abi: str) -> Iterator[str]:
    for prefix in ("MPI", "PMPI"):
        for chapter, functions in groupby(all_functions(abi), lambda function: function.chapter):
            yield f"\n/* {chapter}{', for profilers' * (prefix == 'PMPI')} */"
            yield from (wrap(function.prototype(prefix) + ";") for function in functions)


def public_header(abi: str) -> Iterator[str]:
    template = (HERE.parent / "include" / "mpi.h.in").read_text()
    section = re.compile(r"/\* @IF (\w+)@ \*/\n(.*?)/\* @END@ \*/\n", re.DOTALL)
    template = section.sub(lambda match: match[2] * (match[1] == abi), template)
    template = template.replace("\n/* @CONSTANTS@ */", "\n".join(constants(abi)))
    yield template.replace("\n/* @PROTOTYPES@ */", "\n".join(prototypes(abi))).rstrip()


def implementation_header(abi: str) -> Iterator[str]:
    yield f"/* What each call's implementation must look like. {NOTICE} */\n#pragma once\n"
    for function in read_signatures(abi):
        if function.flags.keys() & {"as", "cast"}:
            continue
        # Names are comments, so that an implementation may choose its own.
        types = [f"{each.inner_type()} /*{each.name}*/" for each in function.parameters if each.type != "..."]
        types += ["struct wf_mpi_form /*form*/"] * ("forms" in function.flags)
        types += ["bool /*large*/"] * ("width" in function.flags)
        result = function.result if "returns" in function.flags else "wf_status"
        yield f"{result} {function.implementation}({', '.join(types) or 'void'});"


def subject(function: Function) -> str:
    """The kind and handle of the object whose error handler hears of a failure."""
    if "unhandled" in function.flags:
        return "WF_MPI_UNHANDLED, 0"
    inputs = [each for each in function.parameters if each.direction != "out" and each.length is None]
    for kind in ("Comm", "Session", "Errhandler"):
        for each in inputs:
            if each.type == kind and each.direction == "in":
                return f"WF_MPI_{kind.upper()}, (intptr_t){each.name}"
            if each.type == kind != "Errhandler":
                return f"WF_MPI_{kind.upper()}, {each.name} ? (intptr_t)*{each.name} : 0"
    return "WF_MPI_COMM, (intptr_t)MPI_COMM_NULL"


def is_narrowed(function: Function, parameter: Parameter) -> bool:
    return parameter.type in WIDENED and parameter.direction != "in" and not function.large


def argument(function: Function, parameter: Parameter) -> str:
    if parameter.is_object:
        return parameter.name + "_object"
    if parameter.is_view:
        return f"WF_COUNTS({parameter.name})"
    return f"&{parameter.name}_wide" if is_narrowed(function, parameter) else parameter.name


def call(function: Function) -> str:
    arguments = [argument(function, each) for each in function.parameters if each.type != "..."]
    if "forms" in function.flags:
        form = ["0", ".request = request", ".request = request, .persistent = true, .info = info_object"]
        arguments.append(f"(struct wf_mpi_form){{{form[len(function.form)]}}}")
    if "width" in function.flags:
        arguments.append(str(function.large).lower())
    return f"{function.implementation}({', '.join(arguments)})"


def may_wait(function: Function) -> bool:
    """Errs towards yes, but not for the hottest calls, nor for those that a user's reduction makes during a wait."""
    return function.name not in ("Isend", "Irecv") and function.chapter != "Datatypes"


def checked_body(function: Function) -> Iterator[str]:
    parameters = function.parameters + function.form
    narrowed = [each for each in parameters if is_narrowed(function, each)]
    raise_on = f'"{function.symbol}", {subject(function)}'
    if "anytime" not in function.flags:
        yield f'if (WF_UNLIKELY(!wf_mpi_is_open())) return wf_mpi_refuse("{function.symbol}");'
    for each in parameters:
        if test := each.null_test():
            yield f'if (WF_UNLIKELY({test})) return wf_mpi_raise(wf_mpi_null("{each.name}"), {raise_on});'
    for each in narrowed:
        yield f"{WIDENED[each.type][True]} {each.name}_wide = {'*' + each.name if each.direction == 'inout' else 0};"
    yield from [f'wf_this_call = "{function.symbol}";'] * may_wait(function)
    yield "wf_status failure = WF_OK;"
    yield from ["wf_baton_take();"] * ("batonless" not in function.flags)
    for each in parameters:
        if each.is_object:
            yield f"{each.inner_type()}{each.name}_object = NULL;"
            lookup = f'wf_mpi_find_{each.type.lower()}({each.name}, "{each.name}", &{each.name}_object)'
            yield f"if (!failure) failure = {lookup};"
    yield f"if (!failure) failure = {call(function)};"
    yield from ["wf_baton_give();"] * ("batonless" not in function.flags)
    yield f"if (WF_UNLIKELY(failure)) return wf_mpi_raise(failure, {raise_on});"
    for each in narrowed:
        yield f"*{each.name} = {'wf_mpi_narrow' * (WIDENED[each.type][False] == 'int')}({each.name}_wide);"
    yield "return MPI_SUCCESS;"


def body(function: Function, defined: set[str]) -> Iterator[str]:
    if "cast" in function.flags:
        yield f"return ({function.result})(intptr_t){function.parameters[0].name};"
    elif "returns" in function.flags:
        yield f"return {call(function)};"
    elif function.implementation in defined:
        yield from checked_body(function)
    else:
        yield f'return wf_mpi_unsupported("{function.symbol}", {subject(function)});'


def entry_points(abi: str) -> Iterator[str]:
    yield f'/* {NOTICE} */\n#include "api/mpi/call.h"\n\n#pragma GCC diagnostic ignored "-Wunused-parameter"'
    defined = defined_in_sources()
    for function in all_functions(abi):
        yield f"\n{'__attribute__((flatten)) ' * ('hot' in function.flags)}{function.prototype('PMPI')}\n{{"
        yield from ("    " + line for line in body(function, defined))
        yield f'}}\n{function.prototype("MPI")} __attribute__((weak, alias("P{function.symbol}")));'


def coverage() -> Iterator[str]:
    yield "# MPI coverage\n"
    yield "Weft exports every function of the MPI 5.0 standard ABI, so any program links. A missing one fails with"
    yield "`MPI_ERR_UNSUPPORTED_OPERATION`. Counts include the large-count (`_c`) forms, which the lists leave out."
    yield "`make coverage` writes this page.\n"
    yield "| Chapter | Implemented | Missing |\n|---|---|---|"
    defined = defined_in_sources()
    lists = []
    for chapter, group in groupby(all_functions(), lambda function: function.chapter):
        functions = list(group)
        missing = [each for each in functions if each.implementation not in defined and "cast" not in each.flags]
        yield f"| {chapter} | {len(functions) - len(missing)} | {len(missing)} |"
        if missing:
            names = ", ".join(f"`MPI_{each.name}`" for each in missing if not each.name.endswith("_c"))
            lists.append(f"\n## Missing: {chapter}\n\n{wrap(names, '')}")
    yield from lists


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--abi", default="standard", help="a column of constants.txt")
    parser.add_argument("output", choices=["mpi.h", "mpi-implementations.h", "mpi-entries.c", "coverage.md"])
    options = parser.parse_args()
    outputs = {
        "mpi.h": public_header(options.abi),
        "mpi-implementations.h": implementation_header(options.abi),
        "mpi-entries.c": entry_points(options.abi),
        "coverage.md": coverage(),
    }
    print("\n".join(outputs[options.output]))


if __name__ == "__main__":
    main()
