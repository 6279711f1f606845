"""The models of a layout. They check each key alone; the compiler checks how keys fit together."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Discriminator,
    Field,
    PrivateAttr,
    Tag,
    ValidationInfo,
    field_validator,
    model_validator,
)

from bitlayout.numeric.floats import FLOAT_FORMATS, Overflow, Rounding
from bitlayout.schema import expressions, literals, ordered, scalars
from bitlayout.schema.access import SPELLINGS, Access, SideEffect, spelt_one_way
from bitlayout.schema.base import INLINE_TAG, NAMED_TAG, Frozen, Model, WithJsonSchemaOr
from bitlayout.schema.checksums import ChecksumSchema, whole_checksum
from bitlayout.schema.expressions import (
    Condition,
    CountExpression,
    Expression,
    ExtentExpression,
    Requirements,
)
from bitlayout.schema.scalars import (
    BitCount,
    BitGap,
    CharsetName,
    Coefficients,
    Factor,
    Flag,
    HexBytes,
    Integer,
    Label,
    Name,
    Position,
    Text,
    Unsigned,
    Value,
)
from bitlayout.schema.sets import AsTyped, Members, ValueSet, with_verilog_read
from bitlayout.schema.values import canonical

BUILT_IN_TYPES = ("uint", "int", "bool", "pow2", "bytes", "text", *FLOAT_FORMATS)

Endianness = Literal["little", "big"]
BitOrder = Literal["lsb0", "msb0"]
IntegerEncoding = Literal["bcd", "gray", "reversed", "sign_magnitude", "ones_complement"]
TextEncoding = Literal["nul_padded", "nul_terminated", "space_padded"]
VarintEncoding = Literal["leb128", "zigzag", "vlq"]
Display = Literal["hex", "binary", "decimal", "ipv4", "ipv6", "mac"]
WordWidth = Annotated[Literal[16, 32, 64], BeforeValidator(scalars.integer)]
AccessWidth = Annotated[Literal[8, 16, 32, 64, 128, 256, 512], BeforeValidator(scalars.integer)]


def _type_tag(value: Any) -> str:
    return NAMED_TAG if isinstance(value, (str, int, float)) else INLINE_TAG


def _mapping_tag(value: Any) -> str:
    return INLINE_TAG if isinstance(value, (Mapping, Model)) else NAMED_TAG


def _number_keys(value: Any) -> Any:
    return value if isinstance(value, (Mapping, Model)) else {"width": value}


def _case_keys(cases: Any) -> Any:
    """A type's name alone stands for `{type: name}`."""
    if not isinstance(cases, Mapping):
        return cases
    keyed = {}
    for key, case in cases.items():
        if (spelt := expressions.case_key(key)) in keyed:
            raise ValueError(f"has {spelt!r} twice; keep one")
        keyed[spelt] = {"type": case} if isinstance(case, (str, LayoutSchema)) else case
    return keyed


class PrefixSchema(Model):
    """A size or a count that is stored just before what it measures, and is no field."""

    prefix: Annotated[
        "FieldSchema", BeforeValidator(_number_keys), WithJsonSchemaOr({"type": "integer"})
    ] = Field(description="A width, or a number's keys.")


_Prefix = Annotated[PrefixSchema, Tag(INLINE_TAG)]
Extent = Annotated[
    Annotated[ExtentExpression, Tag(NAMED_TAG)] | _Prefix, Discriminator(_mapping_tag)
]
Count = Annotated[Annotated[CountExpression, Tag(NAMED_TAG)] | _Prefix, Discriminator(_mapping_tag)]
When = Annotated[
    Annotated[Condition, Tag(NAMED_TAG)] | Annotated[dict[Name, ValueSet], Frozen, Tag(INLINE_TAG)],
    Discriminator(lambda value: NAMED_TAG if isinstance(value, (str, int)) else INLINE_TAG),
]


class FieldSchema(Model):
    """One field: where its bits are and what they mean."""

    model_config = ordered.LISTABLE

    at: Position | None = Field(
        default=None,
        description="The lowest bit, a range such as 15:8, or pieces, most significant first.",
    )
    width: BitCount | None = Field(default=None, description="Bits in one element.")
    skip: BitGap | None = Field(
        default=None, description="Bits left out before a field with no `at`."
    )
    type: Annotated[
        Annotated[Name, Tag(NAMED_TAG)] | Annotated["LayoutSchema", Tag(INLINE_TAG)],
        Discriminator(_type_tag),
    ] = Field(
        default="uint",
        description="A built-in type, another layout's name, or a layout written in place.",
        examples=list(BUILT_IN_TYPES),
    )
    enum: Annotated[dict[Label, Integer], ordered.LABELS, Frozen] | None = Field(
        default=None, description="Labels and their numbers."
    )
    label_descriptions: Annotated[dict[Label, Text], Frozen] | None = Field(
        default=None, description="What each label means."
    )
    encoding: Literal[IntegerEncoding, TextEncoding, VarintEncoding] | None = Field(
        default=None, description="How the bits hold an integer, or how text ends."
    )
    charset: CharsetName | None = Field(default=None, description="For text; by default, UTF-8.")
    scale: Factor | None = Field(default=None, description="value = raw * scale + offset.")
    offset: Factor | None = Field(default=None, description="value = raw * scale + offset.")
    polynomial: Coefficients | None = Field(
        default=None, description="Coefficients, the constant first, in place of scale and offset."
    )
    missing: ValueSet | None = Field(default=None, description="Stored numbers that mean no value.")
    rounding: Rounding = Field(default="nearest_even", description="For float formats.")
    overflow: Overflow = Field(default="error", description="For float formats and float scales.")
    count: Count | None = Field(
        default=None, description="Makes the field an array of this length."
    )
    stride: BitCount | None = Field(default=None, description="Bits from one element to the next.")
    byte_order: Endianness | None = Field(default=None, description="For this field alone.")
    view: Name | None = Field(default=None, description="Fields of different views may share bits.")
    when: When | None = Field(
        default=None, description="The field exists only for these values of its selectors."
    )
    size: Extent | None = Field(default=None, description="The bytes of one element.")
    rest: Flag = Field(default=False, description="Some of its size may be left unread.")
    fill: Extent | None = Field(default=None, description="An array that fills these bytes.")
    until: Condition | None = Field(
        default=None, description="An array that ends with the first item for which this holds."
    )
    terminator: HexBytes | None = Field(default=None, description="Hex that ends bytes or text.")
    switch: Expression | None = Field(default=None, description="Chooses one of the cases.")
    cases: Annotated[Annotated[dict[str, "Case"], Frozen] | None, BeforeValidator(_case_keys)] = (
        Field(
            default=None, description="For each key a type, a field's keys or null; _ for others."
        )
    )
    align: BitCount | None = Field(
        default=None, description="It starts a multiple of this many bytes into its layout."
    )
    value: Expression | None = Field(
        default=None, description="It takes no bits, and reads as this."
    )
    seek: Expression | None = Field(default=None, description="It lies at this byte of its window.")
    origin: Name | None = Field(default=None, description="The window in which seek counts.")
    const: Value = Field(default=None, description="The only value allowed.")
    default: Value = Field(default=None, description="The value in a new record.")
    min: Value = Field(default=None, description="The least value allowed.")
    max: Value = Field(default=None, description="The greatest value allowed.")
    checksum: Annotated[
        ChecksumSchema | None,
        BeforeValidator(whole_checksum),
        WithJsonSchemaOr({"type": "string"}),
    ] = Field(default=None, description="The field holds this checksum of the record's bytes.")
    access: Annotated[
        Access, BeforeValidator(spelt_one_way), WithJsonSchemaOr({"enum": list(SPELLINGS)})
    ] = Field(default="rw", description="What reads and writes do in the hardware.")
    side_effect: SideEffect | None = Field(
        default=None, description="One more thing that they do, such as w1c beside access wo."
    )
    read_effect: Flag = Field(default=False, description="Reading changes something, as in a FIFO.")
    write_enum: Annotated[dict[Label, Integer], Frozen] | None = Field(
        default=None, description="The labels that a register is given, if not those of enum."
    )
    write_constraint: ValueSet | None = Field(
        default=None, description="The values that a register may be given; it may read others."
    )
    display: Display | None = Field(
        default=None, description="How tables and pages show the value."
    )
    unit: Text | None = None
    description: Text | None = None

    @field_validator("const", "default", "min", "max")
    @classmethod
    def _spell_one_way(cls, value: Any, info: ValidationInfo) -> Any:
        kind = info.data.get("type")
        type_name = kind if isinstance(kind, str) and kind in BUILT_IN_TYPES else None
        return canonical(value, type_name, info.data.get("enum") or ())

    @field_validator("missing", "write_constraint")
    @classmethod
    def _spell_set_one_way(cls, members: Members | None, info: ValidationInfo) -> Any:
        return with_verilog_read(members, info.data.get("enum") or ())

    @property
    def is_array(self) -> bool:
        return not (self.count is None and self.fill is None and self.until is None)

    @property
    def selections(self) -> Mapping[str, Members]:
        """A `when` that is a mapping, as that of a fixed layout always is."""
        return self.when if isinstance(self.when, Mapping) else {}


Case = Annotated[FieldSchema | None, WithJsonSchemaOr({"type": "string"})]


class LayoutSchema(Model):
    """A record's fields and orders. An order or a reset that is not stated is None."""

    description: Text | None = None
    width: BitCount | None = Field(
        default=None, description="Bits; by default, up to the last field."
    )
    byte_order: Endianness | None = Field(default=None, description="By default, little.")
    bit_order: BitOrder | None = Field(
        default=None, description="By default, lsb0; required with big."
    )
    word_width: WordWidth | None = Field(
        default=None, description="The record is a run of words, each stored in byte_order."
    )
    access_width: AccessWidth | None = Field(
        default=None, description="Bits in one bus access, if a register takes several."
    )
    undeclared_access: Literal["rw", "unknown"] | None = Field(
        default=None, description="If unknown, bits that no field has may not be written back."
    )
    union: Flag = Field(default=False, description="Every field is a view of its own.")
    reset: Unsigned | None = Field(
        default=None, description="The integer that a new record starts from."
    )
    sequential: Flag = Field(
        default=False, description="Each field follows the one before, so the size may vary."
    )
    align: BitCount | None = Field(
        default=None, description="It is padded to a multiple of this many bytes."
    )
    rest: Flag = Field(default=False, description="It may leave the rest of its window unread.")
    requires: Requirements = Field(
        default=(), description="Expressions that every record satisfies, with or without messages."
    )
    fields: Annotated[dict[Name, FieldSchema], ordered.FIELDS, Frozen]

    @property
    def class_name(self) -> str | None:
        return None

    @model_validator(mode="wrap")
    @classmethod
    def _take_a_class(cls, value: Any, validate: Callable[[Any], Any]) -> Any:
        if not isinstance(value, type):
            return validate(value)
        if getattr(value, "__binding__", None) is None:
            raise ValueError(f"{value.__name__} is not a layout; a Record class with fields is one")
        return ClassSchema.of(value)

    @property
    def messages(self) -> Mapping[str, str | None]:
        """Each rule of `requires`, with its message if it has one."""
        rules = self.requires
        return rules if isinstance(rules, Mapping) else dict.fromkeys(rules)

    def path_of_rule(self, rule: str) -> tuple[str | int, ...]:
        return "requires", rule if isinstance(self.requires, Mapping) else self.requires.index(rule)

    @field_validator("fields", mode="before")
    @classmethod
    def _mark_spellings(cls, fields: Any, info: ValidationInfo) -> Any:
        """A field keeps only plain numbers, so this is the last place to see their spelling."""
        fields = ordered.FIELDS.as_mapping(fields)
        if info.data.get("sequential") and isinstance(fields, Mapping):
            return {name: _with_text_selectors(keys, fields) for name, keys in fields.items()}
        orders = [info.data.get(key) for key in ("byte_order", "bit_order", "word_width")]
        if orders != ["big", "lsb0", None] or not isinstance(fields, Mapping):
            return fields
        marked = dict(fields)
        for name, keys in fields.items():
            if isinstance(keys, Mapping) and "at" in keys:
                marked[name] = {**keys, "at": _marked(keys["at"])}
        return marked


class ClassSchema(LayoutSchema):
    """A `Record` class's layout, where a mapping names the class. Its records are of that class."""

    _class: Any = PrivateAttr(None)

    @classmethod
    def of(cls, record_class: Any) -> "ClassSchema":
        own = record_class.__binding__.plan.schema
        schema = cls.model_construct(own.model_fields_set, **dict(own))
        schema._class = record_class
        return schema

    @property
    def record_class(self) -> Any:
        """None once a patch has changed the layout."""
        return self._class if self._class and self == self._class.__binding__.plan.schema else None

    @property
    def class_name(self) -> str | None:
        return self._class.__name__ if self.record_class else None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LayoutSchema) and vars(self) == vars(other)

    __hash__ = LayoutSchema.__hash__


def _with_text_selectors(keys: Any, fields: Mapping[Any, Any]) -> Any:
    """`when: {tag: "10"}` is a number only if `tag` is one."""
    if not (isinstance(keys, Mapping) and isinstance(keys.get("when"), Mapping)):
        return keys
    when = dict(keys["when"])
    for name, members in when.items():
        selector = fields.get(name)
        if isinstance(selector, Mapping) and selector.get("type") in ("text", "bytes"):
            when[name] = _as_typed(members)
    return {**keys, "when": when}


def _as_typed(members: Any) -> Any:
    if isinstance(members, Mapping):
        return {key: _as_typed(value) for key, value in members.items()}
    if isinstance(members, (list, tuple)):
        return [_as_typed(member) for member in members]
    return AsTyped(members) if isinstance(members, str) else members


def _marked(at: Any) -> Any:
    if isinstance(at, (list, tuple)):
        return [_marked(piece) for piece in at]
    if isinstance(at, str) and literals.counts_in_units(at):
        return scalars.AgainstMemory(at)
    return at
