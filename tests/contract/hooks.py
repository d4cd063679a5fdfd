import re
import uuid

import schemathesis

# The rules that JSON Schema cannot state, and that the document gives in words.
STATED_IN_WORDS = re.compile(
    "|".join(
        [
            r"`cursor` is not one that this call returned",
            r"is \d+ bytes (long|of JSON); the limit is",
            r"is nested more than",
            r'\d{19}.*", expected a whole number',
        ]
    )
)


@schemathesis.hook
def before_call(context, case, kwargs):
    """Generated keys repeat, and a repeated key is refused before the call reaches its rule."""
    if case.headers.get("Idempotency-Key") and case.meta.generation.mode.is_positive:
        case.headers["Idempotency-Key"] = str(uuid.uuid4())


@schemathesis.check
def valid_request_is_understood(context, response, case):
    if response.status_code == 400 and case.meta.generation.mode.is_positive:
        assert STATED_IN_WORDS.search(response.json()["detail"]), "A valid request got 400"
