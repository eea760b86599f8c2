"""The graph of objects by which a tf.train.Checkpoint names its values, and finds them again.

An object takes part by having a method `_checkpoint_children`, which gives its attributes by name.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from headrace import _protos, errors
from headrace._checkpoints.reader import CheckpointReader
from headrace._checkpoints.saveables import SaveableObject
from headrace._variables.partitioned import PartitionedVariable
from headrace._variables.variable import Variable

# The tensor of a checkpoint that holds the graph.
GRAPH_KEY = "_CHECKPOINTABLE_OBJECT_GRAPH"
# Keras describes its layers under this attribute. It is no value to restore.
_DESCRIPTION = "OBJECT_CONFIG_JSON"
_TABLE_PARTS = ("-keys", "-values")


def has_value(item: Any) -> bool:
    """Whether it is a variable or a table."""
    return isinstance(item, Variable) or isinstance(getattr(item, "_saveable", 0), SaveableObject)


def is_tracked(item: Any, enclosing: tuple[int, ...] = ()) -> bool:
    """Whether it has a value or may lead to one. `enclosing` has the containers that it is in."""
    if isinstance(item, list | tuple | Mapping):
        members = item.values() if isinstance(item, Mapping) else item
        inner = (*enclosing, id(item))
        return id(item) not in enclosing and any(is_tracked(each, inner) for each in members)
    if isinstance(item, PartitionedVariable):
        raise NotImplementedError(
            f"A Checkpoint cannot hold the partitioned {item.name}: use a Saver"
        )
    return has_value(item) or hasattr(type(item), "_checkpoint_children")


def _children(item: Any) -> dict[str, Any]:
    named: Mapping[Any, Any]
    if isinstance(item, list | tuple):
        named = {str(i): each for i, each in enumerate(item)}
    elif isinstance(item, Mapping):
        named = item
    else:
        named = {} if has_value(item) else item._checkpoint_children()
    tracked = {name: child for name, child in named.items() if is_tracked(child)}
    if others := [name for name in tracked if not isinstance(name, str)]:
        raise ValueError(f"In a Checkpoint, the keys of a dict must be strings, not {others[0]!r}")
    return tracked


def _escaped(name: str) -> str:
    return name.replace(".", "..").replace("/", ".S")


def name_of(item: Any) -> str:
    """The name under which a Saver keeps a variable or a table."""
    return str(item.op.name if isinstance(item, Variable) else item.name)


def describe(root: Any) -> tuple[Any, dict[str, Any]]:
    """The TrackableObjectGraph from `root`, and its variables and tables by their keys.

    A key spells out the shortest way to the value.
    """
    graph = _protos.TrackableObjectGraph()
    objects: list[tuple[Any, str]] = []
    numbers: dict[int, int] = {}

    def number_of(item: Any, path: str) -> int:
        if id(item) not in numbers:
            numbers[id(item)] = len(objects)
            objects.append((item, path))
            graph.nodes.add()
        return numbers[id(item)]

    number_of(root, "")
    for number, (item, path) in enumerate(objects):  # which grows meanwhile
        for name, child in _children(item).items():
            child_number = number_of(child, f"{path}{_escaped(name)}/")
            graph.nodes[number].children.add(node_id=child_number, local_name=name)
    for owner, variable, name, slot in list(_slots([item for item, _ in objects])):
        way = f"{objects[variable][1]}.OPTIMIZER_SLOT/{objects[owner][1]}{_escaped(name)}/"
        graph.nodes[owner].slot_variables.add(
            original_variable_node_id=variable,
            slot_name=name,
            slot_variable_node_id=number_of(slot, way),
        )
    values = {}
    for node, (item, path) in zip(graph.nodes, objects, strict=True):
        if has_value(item):
            kind = "VARIABLE_VALUE" if isinstance(item, Variable) else "table"
            key = f"{path}.ATTRIBUTES/{kind}"
            node.attributes.add(name=kind, full_name=name_of(item), checkpoint_key=key)
            values[key] = item
    return graph, values


def _slots(objects: list[Any]) -> Iterator[tuple[int, int, str, Variable]]:
    """Each slot, after the positions of its optimizer and of its variable, and its name."""
    variables = [(i, item) for i, item in enumerate(objects) if isinstance(item, Variable)]
    for owner, item in enumerate(objects):
        for name in item.get_slot_names() if hasattr(item, "get_slot_names") else ():
            for position, variable in variables:
                if (slot := item.get_slot(variable, name)) is not None:
                    yield owner, position, name, slot


def read_graph(reader: CheckpointReader, prefix: str) -> Any:
    """The TrackableObjectGraph of a checkpoint, or None for one that a Saver wrote."""
    from google.protobuf.message import DecodeError

    if not reader.has_tensor(GRAPH_KEY):
        return None
    try:
        graph = _protos.TrackableObjectGraph.FromString(reader.get_tensor(GRAPH_KEY))
    except (DecodeError, TypeError):
        graph = _protos.TrackableObjectGraph()
    numbers = [0]
    for node in graph.nodes:
        numbers += [child.node_id for child in node.children]
        numbers += [slot.slot_variable_node_id for slot in node.slot_variables]
    if not 0 <= min(numbers) <= max(numbers) < len(graph.nodes):
        raise errors.DataLossError(None, None, f"The tensor {GRAPH_KEY} of {prefix} is damaged")
    return graph


def stored_values(graph: Any) -> dict[int, Any]:
    """The SerializedTensor of each node that has a value, by the node's number."""
    return {
        number: attribute
        for number, node in enumerate(graph.nodes)
        for attribute in node.attributes
        if attribute.name != _DESCRIPTION
    }


def match(graph: Any, root: Any) -> dict[int, Any]:
    """The objects that have the same ways from `root` as the graph's nodes, by their numbers."""
    matched = {0: root}
    reached = [0]
    for number in reached:  # which grows meanwhile
        children = _children(matched[number])
        for child in graph.nodes[number].children:
            if child.local_name in children and child.node_id not in matched:
                matched[child.node_id] = children[child.local_name]
                reached.append(child.node_id)
    for number in reached:
        for entry in graph.nodes[number].slot_variables:
            optimizer, variable = matched[number], matched.get(entry.original_variable_node_id)
            if not (isinstance(variable, Variable) and hasattr(optimizer, "get_slot")):
                continue
            if (slot := optimizer.get_slot(variable, entry.slot_name)) is not None:
                matched.setdefault(entry.slot_variable_node_id, slot)
    return matched


def keys_by_name(graph: Any) -> dict[bytes, bytes]:
    """The key of each tensor, by the name that a Saver would have given it."""
    return {
        f"{value.full_name}{part}".encode(): f"{value.checkpoint_key}{part}".encode()
        for value in stored_values(graph).values()
        for part in (_TABLE_PARTS if value.name == "table" else [""])
    }
