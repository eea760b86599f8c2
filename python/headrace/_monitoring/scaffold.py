"""The operations that bring a model up and save it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from headrace import logging, summary
from headrace._array import concat
from headrace._checkpoints.saver import Saver
from headrace._control_flow import group
from headrace._framework import GraphKeys, add_to_collection, get_collection, get_default_graph
from headrace._lookup import tables_initializer
from headrace._variables import collections as variables
from headrace.compat._internals import resources


class Scaffold:
    """The parts that a monitored session needs. `finalize` supplies those that were not given.

    `init_fn` takes the scaffold and a session, and runs after `init_op`. Neither runs if the
    model is restored. A ready op gives the names of what is not initialized.
    """

    def __init__(
        self,
        init_op: Any = None,
        init_feed_dict: Any = None,
        init_fn: Callable[[Scaffold, Any], object] | None = None,
        ready_op: Any = None,
        ready_for_local_init_op: Any = None,
        local_init_op: Any = None,
        summary_op: Any = None,
        saver: Any = None,
        copy_from_scaffold: Scaffold | None = None,
    ) -> None:
        if not isinstance(copy_from_scaffold, Scaffold | None):
            raise TypeError(f"copy_from_scaffold is not a Scaffold: {copy_from_scaffold!r}")

        def chosen(given: Any, attribute: str) -> Any:
            return getattr(copy_from_scaffold, attribute, None) if given is None else given

        self._init_op = chosen(init_op, "init_op")
        self._init_feed_dict = chosen(init_feed_dict, "init_feed_dict")
        self._user_init_fn = chosen(init_fn, "_user_init_fn")
        self._ready_op = chosen(ready_op, "ready_op")
        self._ready_for_local_init_op = chosen(ready_for_local_init_op, "ready_for_local_init_op")
        self._local_init_op = chosen(local_init_op, "local_init_op")
        self._summary_op = chosen(summary_op, "summary_op")
        self._saver = chosen(saver, "saver")

    init_op = property(lambda self: self._init_op)
    init_feed_dict = property(lambda self: self._init_feed_dict)
    ready_op = property(lambda self: self._ready_op)
    ready_for_local_init_op = property(lambda self: self._ready_for_local_init_op)
    local_init_op = property(lambda self: self._local_init_op)
    summary_op = property(lambda self: self._summary_op)
    saver = property(lambda self: self._saver)

    @property
    def init_fn(self) -> Callable[[Any], object] | None:
        """The given function, as one of a session alone."""
        return (lambda session: self._user_init_fn(self, session)) if self._user_init_fn else None

    def finalize(self) -> Scaffold:
        """Take each missing part from its collection, or build it, and finalize the graph."""
        for name, key, build in [
            ("init_op", GraphKeys.INIT_OP, _initializer),
            ("ready_op", GraphKeys.READY_OP, _report_unready),
            ("ready_for_local_init_op", GraphKeys.READY_FOR_LOCAL_INIT_OP, _report_unready_globals),
            ("local_init_op", GraphKeys.LOCAL_INIT_OP, self.default_local_init_op),
            ("summary_op", GraphKeys.SUMMARY_OP, summary.merge_all),
            ("saver", GraphKeys.SAVERS, lambda: Saver(sharded=True, allow_empty=True)),
        ]:
            if getattr(self, name) is None:
                setattr(self, f"_{name}", self.get_or_default(name, key, build))
        self._saver.build()
        get_default_graph().finalize()
        logging.info("Graph was finalized.")
        return self

    @staticmethod
    def get_or_default(
        arg_name: str, collection_key: str, default_constructor: Callable[[], Any]
    ) -> Any:
        """The one member of a collection. If it is empty, that is built and added."""
        members = get_collection(collection_key)
        if len(members) > 1:
            raise RuntimeError(
                f"More than one item in the collection {collection_key!r}: "
                f"say which to use with Scaffold({arg_name}=...)"
            )
        if members:
            return members[0]
        part = default_constructor()
        if part is not None:
            add_to_collection(collection_key, part)
        return part

    @staticmethod
    def default_local_init_op() -> Any:
        """An operation that initializes local variables, tables and local resources."""
        return group(
            variables.local_variables_initializer(),
            tables_initializer(),
            resources.initialize_resources(resources.local_resources()),
        )


def _initializer() -> Any:
    return group(
        variables.global_variables_initializer(),
        resources.initialize_resources(resources.shared_resources()),
    )


def _report_unready(var_list: Any = None, resource_list: Any = None) -> Any:
    reports = [
        variables.report_uninitialized_variables(var_list),
        resources.report_uninitialized_resources(resource_list),
    ]
    return concat(reports, 0)


def _report_unready_globals() -> Any:
    return _report_unready(variables.global_variables(), resources.shared_resources())
