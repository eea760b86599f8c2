"""The contents of `contrib.learn`."""

from headrace import _lazy

__all__ = ["ModeKeys", "RunConfig", "datasets", "preprocessing"]
__dir__ = _lazy.directory(__all__)
__getattr__ = _lazy.attributes(
    __name__,
    {f"{__name__}._run_config": ["RunConfig"]},
    submodules=["datasets", "preprocessing"],
    others="this part of contrib.learn, which tf.estimator and tf.data replaced",
)


class ModeKeys:
    """What a model function is asked to build."""

    TRAIN = "train"
    EVAL = "eval"
    INFER = "infer"

    @classmethod
    def validate(cls, key: str) -> None:
        """Raises ValueError unless `key` is a mode."""
        if key not in (cls.TRAIN, cls.EVAL, cls.INFER):
            raise ValueError(f"Invalid mode {key!r}: expected 'train', 'eval' or 'infer'")
