"""Writes the Fortran interface, and the C routines behind it, from the tables in api/mpi to standard output."""

from __future__ import annotations

import argparse
import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from generate import PLAIN, WIDENED, Function, Parameter, all_functions, c_type, read_table

HERE = Path(__file__).parent
NOTICE = "Made by api/fortran/bindings.py. Do not edit."

HANDLES = "Comm Datatype Errhandler File Group Info Message Op Request Session Win".split()
KINDS = {"MPI_Aint": "MPI_ADDRESS_KIND", "MPI_Count": "MPI_COUNT_KIND", "MPI_Offset": "MPI_OFFSET_KIND"}
KEYWORDS = {"indx": "index", "error": "err"}  # Where the standard's name is not the one in mpi.h.
WITHOUT_ARGV = ("Init", "Init_thread", "Info_create_env")
OLD_ATTRIBUTE_CALLS = ("Attr_get", "Attr_put", "Keyval_create")  # Their values are default integers.
KEEP_LEADING_BLANKS = ("comm_name", "type_name", "win_name", "string")

# Constants that are known by their address: a Fortran type and shape, and the size in C.
SENTINELS = {
    "BOTTOM": ("INTEGER(4)", "", "int {}[1]"),
    "IN_PLACE": ("INTEGER(4)", "", "int {}[1]"),
    "BUFFER_AUTOMATIC": ("INTEGER(4)", "", "int {}[1]"),
    "STATUS_IGNORE": ("INTEGER(4)", "(MPI_STATUS_SIZE)", "int {}[MPI_F_STATUS_SIZE]"),
    "STATUSES_IGNORE": ("INTEGER(4)", "(MPI_STATUS_SIZE,1)", "int {}[MPI_F_STATUS_SIZE]"),
    "ERRCODES_IGNORE": ("INTEGER(4)", "(1)", "int {}[1]"),
    "UNWEIGHTED": ("INTEGER(4)", "(1)", "int {}[1]"),
    "WEIGHTS_EMPTY": ("INTEGER(4)", "(1)", "int {}[1]"),
    "ARGV_NULL": ("CHARACTER", "(1)", "char {}[1]"),
    "ARGVS_NULL": ("CHARACTER", "(1,1)", "char {}[1]"),
}
COMMON_BLOCKS = {
    "standard": {f"WEFT_{name}": [name] for name in SENTINELS},
    "mpich": {
        "MPIPRIV1": ["BOTTOM", "IN_PLACE", "STATUS_IGNORE"],
        "MPIPRIV2": ["STATUSES_IGNORE", "ERRCODES_IGNORE"],
        "MPIPRIVC": ["ARGVS_NULL", "ARGV_NULL"],
        "MPIFCMB5": ["UNWEIGHTED"],
        "MPIFCMB9": ["WEIGHTS_EMPTY"],
        "MPIFCMBA": ["BUFFER_AUTOMATIC"],
    },
}
MPICH_SHIFTED_KEYS = re.compile(r"TAG_UB|IO|HOST|WTIME_IS_GLOBAL|APPNUM|LASTUSEDCODE|UNIVERSE_SIZE"
                                r"|WIN_(BASE|DISP_UNIT|SIZE|CREATE_FLAVOR|MODEL)")


def routines() -> Iterator[Function]:
    """The calls that Fortran has, with the parameters that they have there, but for ierror."""
    for function in all_functions():
        if function.chapter == "Tools" or "cast" in function.flags or function.name.endswith("_c"):
            continue
        dropped = ("...", "argc", "argv") if function.name in WITHOUT_ARGV else ("...",)
        listed = [each for each in function.parameters + function.form if each.name not in dropped]
        renamed = tuple(replace(each, name=KEYWORDS.get(each.name, each.name)) for each in listed)
        yield replace(function, parameters=renamed, form=())


def has_ierror(function: Function) -> bool:
    return "returns" not in function.flags and function.name != "Pcontrol"


def returns_memory(function: Function) -> bool:
    """Such a call takes an integer or a TYPE(C_PTR)."""
    return any(each.name == "baseptr" for each in function.parameters)


def is_choice(parameter: Parameter) -> bool:
    return parameter.type == "buffer" or parameter.name == "buffer_addr"


def is_text(parameter: Parameter) -> bool:
    return parameter.type in ("string", "strings")


def element(function: Function, parameter: Parameter) -> str:
    """The C type of what Fortran passes the address of."""
    if is_choice(parameter):
        return "void"
    if is_text(parameter):
        return "char"
    if parameter.type == "pointer":
        return "int" if function.name in OLD_ATTRIBUTE_CALLS else "MPI_Aint"
    if parameter.type in HANDLES or parameter.type in PLAIN or parameter.type == "Status":
        return "int"
    return WIDENED[parameter.type][False] if parameter.type in WIDENED else c_type(parameter.type)


# ---- C ----


@dataclass
class Conversion:
    argument: str
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)


def or_fail(function: Function, test: str) -> str:
    comm = next((f"*{each.name}" for each in function.parameters if (each.type, each.direction) == ("Comm", "in")),
                "wf_fortran_integer(MPI_COMM_WORLD)")
    return f"if (!{test}) {{ *ierror = wf_fortran_no_memory({comm}); return; }}"


def convert_handles(function: Function, parameter: Parameter) -> Conversion:
    name, before = parameter.name, []
    length = f"*{parameter.length}"
    if not parameter.length:  # The datatypes of an all-to-all, which has one for each peer.
        length = f"{name}_count"
        peers = "peers" if "eighbor" not in function.name else "destinations" if name == "sendtypes" else "sources"
        count = f"(*ierror = wf_fortran_count_{peers}(*comm, &{length}))"
        if_used = "sendbuf != WF_FORTRAN_IN_PLACE && " * (name == "sendtypes")
        before = [f"int {length} = 0;", f"if ({if_used}{count}) return;"]
    before += [f"WF_FORTRAN_HANDLES({name}_c);", or_fail(function, f"wf_fortran_widen(&{name}_c, {name}, {length})")]
    after = [f"wf_fortran_narrow(&{name}_c, {name}, {length});"] * (parameter.direction != "in")
    return Conversion(f"(void *){name}_c.at", before, after)


def convert_string(function: Function, parameter: Parameter) -> Conversion:
    name = parameter.name
    if parameter.direction == "in":
        trim = "trim_end" if name in KEEP_LEADING_BLANKS else "trim"
        copy = f"WF_FORTRAN_FREED char *{name}_c = wf_fortran_{trim}({name}, {name}_length);"
        return Conversion(f"{name}_c", [copy, or_fail(function, f"{name}_c")])
    result = "*resultlen = " * any(each.name == "resultlen" for each in function.parameters)
    return Conversion(f"{name}_c", [f"char {name}_c[WF_FORTRAN_LONGEST_STRING];"],
                      [f"if (!*ierror) {result}wf_fortran_pad({name}, {name}_length, {name}_c);"])


def convert_index(parameter: Parameter) -> Conversion:
    count = "*outcount" if parameter.length else "1"
    unset = "outcount" if parameter.length else parameter.name  # A call that fails may not set it.
    return Conversion(parameter.name, [f"*{unset} = MPI_UNDEFINED;"],
                      [f"wf_fortran_count_from_one({parameter.name}, {count});"])


def convert(function: Function, parameter: Parameter, abi: str) -> Conversion:
    name, kind = parameter.name, parameter.type
    is_value = parameter.direction == "in" and parameter.length is None
    if kind in HANDLES and is_value:
        return Conversion(f"wf_fortran_handle(MPI_{kind}, *{name})")
    if kind in HANDLES and parameter.length is None:
        return Conversion(f"&{name}_c", [f"MPI_{kind} {name}_c = wf_fortran_handle(MPI_{kind}, *{name});"],
                          [f"*{name} = wf_fortran_integer({name}_c);"])
    if kind in HANDLES:
        return Conversion(name) if abi == "mpich" else convert_handles(function, parameter)
    if kind == "string":
        return convert_string(function, parameter)
    if kind == "index":
        return convert_index(parameter)
    if kind in ("buffer", "Status"):
        return Conversion(f"wf_fortran_{kind.lower()}({name})")
    if name.endswith("weights"):
        return Conversion(f"wf_fortran_weights({name})")
    if name == "buffer_addr":  # Fortran passes the buffer itself, which must not be overwritten with its address.
        return Conversion("&(void *){NULL}", [f"(void){name};"])
    if kind == "range":
        return Conversion(f"(int (*)[3]){name}")
    if is_value and not parameter.is_callback:
        return Conversion(f"{'(void *)' * (kind == 'pointer')}*{name}")
    return Conversion(name)


def formals(function: Function, with_ierror: bool) -> list[tuple[str, str]]:
    """Types and names. The lengths of strings come last, by value."""
    listed = [(element(function, each) + " *", each.name) for each in function.parameters]
    lengths = [("size_t ", each.name + "_length") for each in function.parameters if is_text(each)]
    return listed + [("int *", "ierror")] * with_ierror + lengths


def written_by_hand() -> set[str]:
    sources = "".join(path.read_text() for path in HERE.glob("*.c"))
    return set(re.findall(r"^int wf_fortran_mpi_(\w+)\(", sources, re.MULTILINE))


def entry_point(function: Function, prefix: str, abi: str, is_by_hand: bool) -> Iterator[str]:
    target = f"{prefix}_{function.name}"
    if is_by_hand:
        conversions = [Conversion(name) for name in [target, *(name for _, name in formals(function, False))]]
        callee = f"wf_fortran_mpi_{function.name.lower()}"
    else:
        conversions = [convert(function, each, abi) for each in function.parameters]
        if function.name in WITHOUT_ARGV:
            conversions[:0] = [Conversion("0"), Conversion("NULL")]
        callee = target
    is_function = "returns" in function.flags
    outcome = "return " if is_function else "*ierror = " * has_ierror(function)
    declared = ", ".join(kind + name for kind, name in formals(function, has_ierror(function)))
    yield f"\n{function.result if is_function else 'void'} {target.lower()}_({declared or 'void'})\n{{"
    yield from (f"    {line}" for each in conversions for line in each.before)
    yield f"    {outcome}{callee}({', '.join(each.argument for each in conversions)});"
    yield from (f"    {line}" for each in conversions for line in each.after)
    yield "}"
    if returns_memory(function):
        yield f"WF_FORTRAN_ALIAS({target.lower()}_cptr_, {target.lower()}_);"


def entry_points(abi: str) -> Iterator[str]:
    yield f'/* {NOTICE} */\n#include "api/fortran/convert.h"\n\n#pragma GCC diagnostic ignored "-Wmissing-prototypes"\n'
    for block in COMMON_BLOCKS[abi]:
        yield f"WF_FORTRAN_COMMON struct {block.lower()} {block.lower()};"
    by_hand = written_by_hand()
    for function in routines():
        for prefix in ("MPI", "PMPI"):
            yield from entry_point(function, prefix, abi, function.name.lower() in by_hand)


def entry_header(abi: str) -> Iterator[str]:
    yield f"/* The common blocks, and what the calls that are written by hand must look like. {NOTICE} */"
    yield "#pragma once\n"
    for block, names in COMMON_BLOCKS[abi].items():
        members = " ".join(SENTINELS[name][2].format(name.lower()) + ";" for name in names)
        yield f'extern struct {block.lower()} {{ {members} }} {block.lower()} __asm__("{block.lower()}_");'
        yield from (f"#define WF_FORTRAN_{name} ({block.lower()}.{name.lower()})" for name in names)
    by_hand = written_by_hand()
    for function in routines():
        if function.name.lower() in by_hand:
            declared = ", ".join(f"{kind}/*{name}*/" for kind, name in formals(function, False))
            yield f"int wf_fortran_mpi_{function.name.lower()}(typeof(MPI_{function.name}) * /*call*/, {declared});"


# ---- Fortran ----


def constant_rows(abi: str) -> Iterator[tuple[str, str, str]]:
    (_, titles), *rows = read_table("constants.txt")
    column = titles.split().index(abi)
    for heading, line in rows:
        fields = line.split()
        if heading != "[Tools]" and fields[column] != "-":
            yield fields[0], fields[1], fields[column]


def constant(name: str, value: int, abi: str) -> tuple[str, int]:
    """A C constant's name and value in Fortran."""
    if name.startswith("F_"):
        return name[2:], value + (name != "F_STATUS_SIZE")
    if name.startswith("MAX_"):  # Strings have no terminator.
        return name, value - 1
    if abi == "mpich" and MPICH_SHIFTED_KEYS.fullmatch(name):
        return name, value + 1
    return name, value - (value >= 1 << 31) * (1 << 32)


def declarations(abi: str) -> Iterator[str]:
    """Kinds are explicit, so that a compiler's option for wider defaults changes nothing here."""
    yield "INTEGER(4), PARAMETER :: MPI_INTEGER_KIND = 4"
    yield from (f"INTEGER(4), PARAMETER :: {kind} = 8" for kind in KINDS.values())
    for name in ("SUBARRAYS_SUPPORTED", "ASYNC_PROTECTS_NONBLOCKING"):
        yield f"LOGICAL, PARAMETER :: MPI_{name} = .FALSE."
    for name, kind, text in constant_rows(abi):
        if kind in ("int", "Offset", *HANDLES):
            name, value = constant(name, int(text, 0), abi)
            yield f"INTEGER({8 if kind == 'Offset' else 4}), PARAMETER :: MPI_{name} = {value}"
        elif "_function*" in kind:
            yield f"EXTERNAL MPI_{name}"
    for block, names in COMMON_BLOCKS[abi].items():
        yield from (f"{SENTINELS[name][0]} MPI_{name}{SENTINELS[name][1]}" for name in names)
        yield f"COMMON /{block}/ {', '.join('MPI_' + name for name in names)}"


def result_type(function: Function) -> str:
    return "REAL(8)" if function.result == "double" else f"INTEGER({KINDS[function.result]})"


def include_file(abi: str) -> Iterator[str]:
    lines = list(declarations(abi))
    for function in routines():
        if "returns" in function.flags:
            lines += [f"{result_type(function)}, EXTERNAL :: {p}MPI_{function.name.upper()}" for p in ("", "P")]
    yield f"! Weft's MPI interface, for fixed and free form.\n! {NOTICE}"
    for line in lines:
        if len(line) > 66:
            raise SystemExit(f"mpif.h: too long for fixed form: {line}")
        yield " " * 6 + line


def shape(parameter: Parameter) -> str:
    if parameter.type == "Status":
        return "(MPI_STATUS_SIZE)" if parameter.length is None else "(MPI_STATUS_SIZE, *)"
    if parameter.type == "range":
        return "(3, *)"
    if parameter.type == "strings":
        return "(*)" if parameter.length is None else "(count, *)"
    return "" if parameter.length is None else "(*)"


def dummy(function: Function, parameter: Parameter) -> Iterator[str]:
    name = parameter.name
    if parameter.is_callback:
        yield f"external :: {name}"
    elif is_choice(parameter):
        yield f"!GCC$ ATTRIBUTES NO_ARG_CHECK :: {name}"
        yield f"type(*) :: {name}(*)"
    else:
        kind = f"integer({KINDS.get(element(function, parameter), 4)})"
        kind = "character(*)" if is_text(parameter) else "logical(4)" if parameter.type == "bool" else kind
        # Outputs have no intent, which would let the compiler discard what MPI promises to leave alone.
        is_input = parameter.direction == "in" and name != "extra_state"
        yield f"{kind}{', intent(in)' * is_input} :: {name}{shape(parameter)}"


def indented(lines: Iterable[str]) -> Iterator[str]:
    return ("    " + line for line in lines)


def interface(function: Function, name: str, as_pointer: str = "") -> Iterator[str]:
    """`as_pointer` names a parameter to declare as a TYPE(C_PTR)."""
    unit, result = ("function", result_type(function) + " ") if "returns" in function.flags else ("subroutine", "")
    names = [each.name for each in function.parameters] + ["ierror"] * has_ierror(function)
    *continued, last = textwrap.wrap(f"{unit} {name}({', '.join(names)})", 100, subsequent_indent=" " * 8)
    body = ["use, intrinsic :: iso_c_binding, only: c_ptr"] * bool(as_pointer) + ["import"]
    for each in function.parameters:
        body += [f"type(c_ptr) :: {each.name}"] if each.name == as_pointer else dummy(function, each)
    body += [f"{result}:: {name}"] if result else ["integer(4) :: ierror"] * has_ierror(function)
    yield from [*(line + " &" for line in continued), last, *indented(body), f"end {unit}"]


def interfaces() -> Iterator[str]:
    for function in routines():
        for name in (f"MPI_{function.name}", f"PMPI_{function.name}"):
            yield f"interface {name}" if returns_memory(function) else "interface"
            yield from indented(interface(function, name))
            if returns_memory(function):
                yield from indented(interface(function, name + "_cptr", "baseptr"))
            yield "end interface"


def module(abi: str) -> Iterator[str]:
    """A paragraph of the template that holds @HANDLE@ is repeated for each kind, and one with @P@ for profilers."""
    yield f"! {NOTICE}"
    parts = {"@DECLARATIONS@": declarations(abi), "@INTERFACES@": interfaces()}
    for paragraph in (HERE / "mpi.f90.in").read_text().split("\n\n"):
        if paragraph.strip() in parts:
            yield from indented(parts[paragraph.strip()])
        else:
            yield from dict.fromkeys(paragraph.replace("@HANDLE@", handle).replace("@P@", prefix) + "\n"
                                     for handle in HANDLES for prefix in ("", "P"))


def main() -> None:
    outputs = {"mpif.h": include_file, "mpi.f90": module, "fortran-entries.h": entry_header,
               "fortran-entries.c": entry_points}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--abi", default="standard", choices=COMMON_BLOCKS)
    parser.add_argument("output", choices=outputs)
    options = parser.parse_args()
    print("\n".join(outputs[options.output](options.abi)))


if __name__ == "__main__":
    main()
