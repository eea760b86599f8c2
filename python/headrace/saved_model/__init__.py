"""SavedModels: a directory of tagged graphs, with their signatures, variables and assets."""

from headrace import _lazy
from headrace.saved_model import (
    builder,
    constants,
    loader,
    main_op,
    signature_constants,
    signature_def_utils,
    tag_constants,
    utils,
)
from headrace.saved_model.builder import SavedModelBuilder as Builder
from headrace.saved_model.builder import simple_save
from headrace.saved_model.constants import *
from headrace.saved_model.loader import *
from headrace.saved_model.loader import maybe_saved_model_directory as contains_saved_model
from headrace.saved_model.main_op import main_op_with_restore
from headrace.saved_model.signature_constants import *
from headrace.saved_model.signature_def_utils import *
from headrace.saved_model.tag_constants import *
from headrace.saved_model.utils import *

__all__ = ["Builder", "contains_saved_model", "main_op_with_restore", "simple_save"]
__all__ += ["builder", "constants", "loader", "main_op", "signature_constants"]
__all__ += ["signature_def_utils", "tag_constants", "utils"]
__all__ += constants.__all__
__all__ += loader.__all__
__all__ += signature_constants.__all__
__all__ += signature_def_utils.__all__
__all__ += tag_constants.__all__
__all__ += utils.__all__
__dir__ = _lazy.directory(__all__)
__getattr__ = _lazy.attributes(
    __name__, unsupported={"tf.function": ["experimental", "load_v2", "save"]}
)
