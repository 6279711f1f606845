"""A table's headings: which row they are in, and what each column holds."""

import re
from collections.abc import Mapping

from bitlayout.errors import LayoutError
from bitlayout.wording import shown, suggestion

# What a column may hold, and its headings in small letters, without spaces and punctuation.
_HEADINGS = {
    "block": "block blockname peripheral module",
    "register": "register registername reg regname registers",
    "base": "base baseaddress baseaddr",
    "address": "address addr registeraddress regaddress regaddr hexaddress addresshex",
    "offset": "offset addressoffset addroffset registeroffset regoffset offsethex "
    "registeraddressoffset",
    "byte": "byte startbyte byteoffset offsetbytes offsetbyte bytenumber",
    "dword": "dword dw doubleword",
    "layout": "layout",
    "field": "field fieldname bitfield bitfieldname bitname fields",
    "name": "name mnemonic symbol signal parameter namefield registerfield registerfieldname",
    "bits": "bits bit bitrange range bitposition bitpositions position bitnumber bitno msblsb "
    "bitfieldnumber bitfieldrange fieldrange",
    "msb": "msb high highbit hi endbit end stopbit",
    "lsb": "lsb low lowbit lo",
    "start": "start startbit bitstart bitoffset offsetbits offsetbit firstbit shift",
    "width": "width bitwidth bitlength bitsize datasize numbits numberofbits fieldwidth "
    "nbits bitcount widthbits sizebits lengthbits",
    "bytes": "bytes bytelength widthbytes sizebytes lengthbytes numberofbytes",
    "size": "size length len",
    "mask": "mask bitmask",
    "count": "count arraysize arraylength arrayshape elements dim dimension repeat instances",
    "stride": "stride dimincrement",
    "register_access": "registeraccess",
    "register_reset": "registerreset registerresetvalue registerdefault registerdefaultvalue",
    "register_description": "registerdescription",
    "register_width": "registerwidth registersize regwidth regsize",
    "access": "access accesstype rw readwrite attribute attributes attr swaccess permissions",
    "reset": "reset resetvalue resetval default defaultvalue por porvalue initialvalue resethex",
    "type": "type datatype",
    "byte_order": "byteorder endianness endian",
    "unit": "unit units",
    "signed": "signed sign signedness issigned unsigned signedunsigned unsignedsigned su "
    "twoscomplement 2scomplement vorzeichen",
    "format": "format encoding coding representation dataformat numberformat valuetype",
    "scale": "scale factor faktor scaling scalefactor scalingfactor multiplier slope resolution "
    "lsbvalue lsbweight lsbsize perbit unitsperbit",
    "value_offset": "valueoffset scaleoffset scalingoffset physicaloffset intercept bias adder",
    "conversion": "conversionformula formula calibration conversion equation",
    "min": "min minimum minvalue minimumvalue",
    "max": "max maximum maxvalue maximumvalue",
    "bounds": "bounds valuerange validrange datarange physicalrange minmax",
    "values": "values enum enums enumeration enumerations enumvalues enumeratedvalues states "
    "labels valuetable valuedescription valuedescriptions choices options settings",
    "condition": "",
    "description": "description desc function comment comments notes meaning",
}
_COLUMN_OF = {word: column for column, words in _HEADINGS.items() for word in words.split()}
# Columns that say where a field is, and those that say how large it is.
BIT_COLUMNS = ("bits", "msb", "lsb", "start")
POSITION_COLUMNS = (*BIT_COLUMNS, "mask", "byte", "dword")
SIZE_COLUMNS = ("width", "bytes", "size")

_NAMING = {"register", "field", "name"}
_PLACING = {"address", "offset", *POSITION_COLUMNS, *SIZE_COLUMNS}
_ONE_BIT = re.compile(r"(?:bit|b|d)\d+")
_NUMBERS = re.compile(r"[\[\s]*\d[\w\s:.'\]-]*")

# Words that only say whose the column is, as in Bit Field Access and Register Short Name.
_FILLERS = re.compile(r"^(?:bit ?field|field|signal|parameter|sw|software)\b|\bshort\b")
# No such column is read, and a field with something in one is not what the other columns say.
_DOUBTFUL = {
    "conversion": re.compile(
        r"\b(?:scal|factor|gain|coef|poly|calib|conver|formula|divi[sd]|multipli|expon|fraction"
        r"|decimals|decimal p|sensitiv|bias|curve|lookup|transfer|invert|[cka] ?\d$|zero|q ?format"
        r"|sign(?:ed)?\b|complement|fixed point|binary point|lsb|per (?:bit|count))"
    ),
    "condition": re.compile(
        r"\b(?:mux|multiplex|condition|(?:valid|present|only) (?:if|when)|when$|depends|swap"
        r"|endian|(?:byte|bit|word) ?order|bit numbering)"
    ),
}
_PER_UNIT = re.compile(r"(?:lsbs?|counts?)\s*(?:/|per)|divi", re.IGNORECASE)
_CHANGING_A_VALUE = ("signed", "format", "scale", "value_offset", "conversion", "byte_order")

# ccsdspy's tables, and those that missions keep for the ITOS ground system.
_CCSDSPY = {"name", "datatype", "bitlength"}
_ITOS = {"mnemonic", "type", "startbyte", "startbit", "datasize"}


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading.casefold())


def _words(heading: str) -> str:
    """`bit field name`, for BitField_Name."""
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", heading).casefold().strip()


def _column_of(heading: str) -> str | None:
    for text in (heading, re.split(r"[(\[]", heading)[0]):
        if found := _COLUMN_OF.get(_plain(text)):
            return None if found == "scale" and _PER_UNIT.search(heading) else found
        if found := _COLUMN_OF.get(_plain(_FILLERS.sub("", _words(text)))):
            return found
    return None


def stated_columns(option: object) -> dict[str, str]:
    """The option `columns`, as a heading for each column. An empty heading leaves one unread."""
    if isinstance(option, str):
        # A heading may hold a comma.
        pairs = [item.partition(":") for item in re.split(r",(?=\s*\w+\s*:)", option) if item]
        if all(colon for _, colon, _ in pairs):
            option = {column: heading for column, _, heading in pairs}
    if not isinstance(option, Mapping):
        raise LayoutError(f"the option columns is like name:Mnemonic,bits:Pos, not {shown(option)}")
    stated = {str(key).strip().lower(): str(heading).strip() for key, heading in option.items()}
    for column in stated:
        if column not in _HEADINGS:
            hint = suggestion(column, _HEADINGS)
            raise LayoutError(f"the option columns can't map {shown(column)}; {hint}")
    return stated


class Headings:
    """A row, read as headings. `index` has the place of each column that it knows."""

    def __init__(self, cells: list[str], stated: dict[str, str]) -> None:
        self.cells = cells
        self.index: dict[str, int] = {}
        self.repeated: list[str] = []
        self.stated = set(stated)
        # By their places, the unread columns that may change a field, and what they seem to hold.
        self.doubtful: dict[int, str] = {}
        # The places of the columns that an option leaves unread.
        self.unwanted: set[int] = set()
        self.is_itos = self.is_packet = False
        if any(_NUMBERS.fullmatch(cell) and _plain(cell) not in _COLUMN_OF for cell in cells):
            return  # A row of data, whose field may well be called SIZE.
        words = [_plain(cell) for cell in cells]
        self.is_itos = _ITOS.issubset(words)
        self.is_packet = self.is_itos or _CCSDSPY.issubset(words)
        for column, heading in stated.items():
            if heading and (place := _place_of(heading, cells)) is not None:
                self.index[column] = place
        unwanted = set(stated)
        if self.index.keys() & {"name", "field"}:  # Either states the fields' names.
            unwanted |= {"name", "field"}
        stated_places = set(self.index.values())
        found = {place: _column_of(cell) for place, cell in enumerate(cells)}
        _tell_namesakes_apart(found, cells)
        for place, held in found.items():
            if held in unwanted:
                self.unwanted.add(place)
            elif place not in stated_places:
                self._add(place, held)
        self._settle_names()

    def _add(self, place: int, column: str | None) -> None:
        if column is None:
            words = _words(self.cells[place])
            kind = next((kind for kind, hint in _DOUBTFUL.items() if hint.search(words)), None)
            if kind in self.stated:
                self.unwanted.add(place)
            elif kind:
                self.doubtful[place] = kind
        elif column not in self.index:
            self.index[column] = place
        elif column in _PLACING:
            self.repeated.append(self.cells[place])
        elif column in _CHANGING_A_VALUE and "conversion" not in self.stated:
            self.doubtful[place] = "conversion"

    def _settle_names(self) -> None:
        if "name" not in self.index:
            return
        place = self.index.pop("name")
        placing = self.index.keys() & _PLACING
        if placing & {"address", "offset"}:
            placing -= {"address", "offset", "mask"}
        if "field" in self.index:
            self.index.setdefault("register", place)
        elif placing or "type" in self.index:
            self.index["field"] = place
        else:  # A list of registers.
            self.index.setdefault("register", place)

    @property
    def head_a_table(self) -> bool:
        places_fields = self.index.keys() & _PLACING or {"field", "type"} <= self.index.keys()
        return bool(self.index.keys() & _NAMING and places_fields)

    @property
    def place_something(self) -> bool:
        return bool(self.index.keys() & _PLACING)

    @property
    def of_single_bits(self) -> list[str]:
        """Such as Bit 7 and Bit 6, in a table with one row for each register."""
        return [cell for cell in self.cells if _ONE_BIT.fullmatch(_plain(cell))]

    def lack(self, heading: str) -> bool:
        return _place_of(heading, self.cells) is None


def _tell_namesakes_apart(found: dict[int, str | None], cells: list[str]) -> None:
    """Offset and Range say where a field is, unless the headings beside them show otherwise."""
    for place in found:
        if found[place] not in ("offset", "bits"):
            continue
        word = _plain(cells[place].partition("(")[0])
        others = {other for elsewhere, other in found.items() if elsewhere != place}
        is_second = "scale" in others and "offset" in list(found.values())[:place]
        if word == "offset" and (found.get(place - 1) in ("scale", "conversion") or is_second):
            found[place] = "value_offset"
        elif word in ("fieldoffset", "bitfieldoffset") and others & {"offset", "address"}:
            found[place] = "start"
        elif word == "range" and others & set(BIT_COLUMNS):
            found[place] = "bounds"


def _place_of(heading: str, cells: list[str]) -> int | None:
    wanted = _plain(heading) or heading
    return next((i for i, cell in enumerate(cells) if (_plain(cell) or cell) == wanted), None)
