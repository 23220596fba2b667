"""Turns Numba's pages of complaint into the line at fault and what is wrong with it."""

import linecache
import re

from numba.core.errors import NumbaError, UnsupportedBytecodeError

from mcdist.errors import InputError
from mcdist.usercode import is_users

COMPILE_ERRORS = (NumbaError, UnsupportedBytecodeError)

_COLOR = re.compile(r"\x1b\[[0-9;]*m")
_PLACE = re.compile(r'File "(.+?)", line (\d+)|(?: at|from) (\S+) \((\d+)\)')
_PREAMBLE = re.compile(
    r"Failed in nopython|No implementation of function Function\(<(function|intrinsic) "
    r"(_|row_of|to_key|observation_in|from_key|digest|renewed|floats)|There are \d+ cand|- |>>>|"
    r"With argument|Rejected as|Overload|Intrinsic in|Internal error|During:|Enable logging|"
    r"No match"
)


def cannot_compile(subject: str, error: Exception, way_out: str) -> InputError:
    text = _COLOR.sub("", str(error))
    lines = (re.sub(r"^\w+Error: ", "", line.strip()) for line in text.splitlines())
    cause = next((line for line in lines if line and not _PREAMBLE.match(line)), text)
    cause = re.sub(r"_[0-9a-f]{24}\b.*", "", cause).removesuffix(" found for signature:")
    place = ""
    for match in _PLACE.finditer(text):
        file, line = match[1] or match[3], int(match[2] or match[4])
        if is_users(file) and "/mcdist/" not in f"/{file}":
            place = f'  File "{file}", line {line}\n    {linecache.getline(file, line).strip()}\n'
            break
    return InputError(f"Numba cannot compile {subject}:\n{place}{cause.rstrip('.:')}.\n{way_out}")
