"""From text to numbers."""

from headrace import _lazy
from headrace.contrib.learn.python.learn.preprocessing.categorical_vocabulary import (
    CategoricalVocabulary,
)
from headrace.contrib.learn.python.learn.preprocessing.text import (
    TOKENIZER_RE,
    VocabularyProcessor,
    tokenizer,
)

__all__ = ["TOKENIZER_RE", "CategoricalVocabulary", "VocabularyProcessor", "tokenizer"]
__dir__ = _lazy.directory(__all__)
__getattr__ = _lazy.attributes(__name__, others="this part of contrib.learn")
