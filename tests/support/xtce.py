"""The text of small XTCE files, and packets for them."""

import struct

HEADER = {"VERSION": 3, "KIND": 1, "FLAG": 1, "APID": 11, "FLAGS": 2, "COUNT": 14, "LENGTH": 16}
NAMESPACE = 'xmlns="http://www.omg.org/spec/XTCE/20180204"'


def integer(bits=8, attributes="", inside="", kind="Integer", after=""):
    encoding = (
        f'<IntegerDataEncoding sizeInBits="{bits}" {attributes}>{inside}</IntegerDataEncoding>'
    )
    return f'<{kind}ParameterType name="{{}}">{encoding}{after}</{kind}ParameterType>'


def encoded(kind, attributes="", inside=""):
    return f'<{kind}ParameterType name="{{}}"><{kind}DataEncoding {attributes}>{inside}</{kind}DataEncoding></{kind}ParameterType>'


def polynomial(**terms):
    text = "".join(f'<Term exponent="{name[1:]}" coefficient="{c}"/>' for name, c in terms.items())
    return f"<DefaultCalibrator><PolynomialCalibrator>{text}</PolynomialCalibrator></DefaultCalibrator>"


def byte_list(*ranks):
    listed = "".join(f'<Byte byteSignificance="{rank}"/>' for rank in ranks)
    return f"<ByteOrderList>{listed}</ByteOrderList>"


def string(bits, more="", charset="UTF-8"):
    size = f"<SizeInBits><Fixed><FixedValue>{bits}</FixedValue></Fixed>{more}</SizeInBits>"
    return encoded("String", f'encoding="{charset}"', size)


def comparison(name, value, operator="==", calibrated="true"):
    return f'<Comparison parameterRef="{name}" value="{value}" comparisonOperator="{operator}" useCalibratedValue="{calibrated}"/>'


def either(*pairs):
    conditions = "".join(
        f'<Condition><ParameterInstanceRef parameterRef="{name}"/><ComparisonOperator>==</ComparisonOperator><Value>{value}</Value></Condition>'
        for name, value in pairs
    )
    return f"<BooleanExpression><ORedConditions>{conditions}</ORedConditions></BooleanExpression>"


def container(name, entries=(), base="Root", criteria="", abstract=False):
    listed = "".join(e if "<" in e else f'<ParameterRefEntry parameterRef="{e}"/>' for e in entries)
    criteria = criteria and f"<RestrictionCriteria>{criteria}</RestrictionCriteria>"
    base = f'<BaseContainer containerRef="{base}">{criteria}</BaseContainer>' if base else ""
    return f'<SequenceContainer name="{name}" abstract="{str(abstract).lower()}"><EntryList>{listed}</EntryList>{base}</SequenceContainer>\n'


def document(types, *containers, root=None):
    types = {name: integer(bits) for name, bits in HEADER.items()} | types
    return f"""<SpaceSystem name="Probe" {NAMESPACE}><TelemetryMetaData>
<ParameterTypeSet>{"".join(text.format(f"{name}_t") for name, text in types.items())}</ParameterTypeSet>
<ParameterSet>{"".join(f'<Parameter name="{name}" parameterTypeRef="{name}_t"/>' for name in types)}</ParameterSet>
<ContainerSet>{root or container("Root", HEADER, None, abstract=True)}{"".join(containers)}</ContainerSet>
</TelemetryMetaData></SpaceSystem>"""


def packet(data, apid=1):
    return struct.pack(">HHH", apid, 0xC000, len(data) - 1) + data


def frames(catalog, *packets):
    return list(catalog.streams["packets"].frames(b"".join(packets)))
