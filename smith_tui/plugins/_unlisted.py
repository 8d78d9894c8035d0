"""Arguments that a dialect's models send from habit, and that Smith takes without offering or using them."""

from typing import Annotated, Any

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

Unlisted = Annotated[Any, SkipJsonSchema(), Field(exclude=True)]
