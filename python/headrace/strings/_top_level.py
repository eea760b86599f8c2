"""The string functions of the top-level namespace."""

from headrace.strings._conversions import (
    as_string,
    decode_base64,
    decode_raw,
    encode_base64,
)
from headrace.strings._conversions import to_hash_bucket as string_to_hash_bucket
from headrace.strings._conversions import to_hash_bucket_fast as string_to_hash_bucket_fast
from headrace.strings._conversions import to_hash_bucket_strong as string_to_hash_bucket_strong
from headrace.strings._conversions import to_number as string_to_number
from headrace.strings._text import join as string_join
from headrace.strings._text import (
    reduce_join,
    regex_replace,
    string_split,
    substr,
)
from headrace.strings._text import strip as string_strip

__all__ = [
    "as_string",
    "decode_base64",
    "decode_raw",
    "encode_base64",
    "reduce_join",
    "regex_replace",
    "string_join",
    "string_split",
    "string_strip",
    "string_to_hash_bucket",
    "string_to_hash_bucket_fast",
    "string_to_hash_bucket_strong",
    "string_to_number",
    "substr",
]
