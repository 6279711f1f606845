"""What all the models share."""

from dataclasses import dataclass
from typing import Any

from pydantic import AfterValidator, BaseModel, ConfigDict, GetJsonSchemaHandler

from bitlayout.migrations import with_later_keys
from bitlayout.schema.frozen import FrozenDict

# These appear in the locations of Pydantic's errors, among the keys.
NAMED_TAG, INLINE_TAG = "<by name>", "<in place>"
Frozen = AfterValidator(FrozenDict)


class Model(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, ser_json_inf_nan="strings"
    )

    def __setstate__(self, state: dict[Any, Any]) -> None:
        stored = with_later_keys(type(self), state["__dict__"])
        keys = {key: FrozenDict(v) if type(v) is dict else v for key, v in stored.items()}
        super().__setstate__({**state, "__dict__": keys})


@dataclass(frozen=True, eq=False)
class WithJsonSchemaOr:
    """Tells editors of one more spelling, which a validator turns into the annotated type."""

    other: dict[str, Any]

    def __get_pydantic_json_schema__(self, schema: Any, handler: GetJsonSchemaHandler) -> Any:
        return {"anyOf": [handler(schema), self.other]}
