#!/usr/bin/env python3
"""Writes a manual page from a command's own help: from_help.py COMMAND... <TEMPLATE

COMMAND prints the help. In the template, @SYNOPSIS@ stands for its usage lines and @HELP@ for the rest. @COMMANDS@
stands for the help of each command that it lists, which is asked for by putting that name before the last word.
"""
import re
import subprocess
import sys

# A term, and its text after two spaces. An option that fills its column leaves only one.
ITEM = re.compile(r" {1,8}(\S.*?(?=  )|-.*?(?= [a-z])|\S.*) *(.*)")
ARGP_REFRAIN = re.compile(r"^(.*--help  .*|.*--usage  .*|Mandatory or optional .*\n.*)\n", re.MULTILINE)


def escape(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-")
    return r"\&" + text if text.startswith((".", "'")) else text


def embolden(term: str) -> str:
    """What is typed as it stands is bold, and what stands for a value is in italics."""
    def mark(word: re.Match[str]) -> str:
        is_value = word[0].isupper() and "_" not in word[0] and not word[0].startswith("-")
        return (r"\fI" if is_value else r"\fB") + escape(word[0]) + r"\fR"
    return r"\%" + re.sub(r"[\w-][\w:+-]*", mark, term)


def split_help(text: str) -> tuple[str, list[str]]:
    """Returns the usage lines as roff, and the other lines."""
    lines = text.splitlines()
    usages = []
    while lines and (usage := re.match(r" *(?:[Uu]sage:|or:| {6}) *(.*)", lines[0])):
        usages.append(embolden(usage[1]))
        del lines[0]
    return "\n.br\n".join(usages), lines


def to_roff(lines: list[str], heading: str) -> str:
    roff: list[str] = []
    in_text = False
    for line in lines:
        if not line.strip():
            in_text = False
        elif item := ITEM.match(line):
            roff += [".TP", embolden(item[1])] + ([escape(item[2])] if item[2] else [])
            in_text = False
        elif line.startswith(" "):
            roff.append(escape(line.strip()))
        elif line.endswith(":") and not in_text and len(line) < 50:
            roff += [f"{heading} {escape(line[:-1])}"]
        else:
            roff += [escape(line)] if in_text else [".PP", escape(line)]
            in_text = True
    return "\n".join(roff)


def describe_commands(command: list[str], lines: list[str]) -> str:
    roff = []
    for item in filter(None, map(ITEM.match, lines)):
        name = item[1].split()[0]
        if name.startswith("-"):
            continue
        answer = subprocess.run([*command[:-1], name, command[-1]], stdout=subprocess.PIPE, text=True, check=False)
        usage, details = split_help(ARGP_REFRAIN.sub("", answer.stdout))
        roff += [f".SS {name}", usage, to_roff(details if any(details) else [item[2]], ".PP\n.I")]
    return "\n".join(filter(None, roff))


def main() -> None:
    command = sys.argv[1:]
    page = sys.stdin.read()
    usage, lines = split_help(subprocess.check_output(command, text=True))
    if "@COMMANDS@" in page:
        page = page.replace("@COMMANDS@", describe_commands(command, lines))
    print(page.replace("@SYNOPSIS@", usage).replace("@HELP@", to_roff(lines, ".SS")), end="")


if __name__ == "__main__":
    main()
