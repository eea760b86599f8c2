import copy
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, text_format

from headrace import _protos

# As TensorFlow 1.15 serializes them.
CONFIG = bytes.fromhex("0a070a034350551002320220013801520d1a0b18ffffffffffffffffff015807")
GRAPH = bytes.fromhex(
    "0a360a01631205436f6e73742a0b0a056474797065120230012a1d0a0576616c75651214421208011204120208"
    "0222080000c03f000000402203088601"
)


def read_descriptors(path):
    files = descriptor_pb2.FileDescriptorSet.FromString(path.read_bytes()).file
    return {file.name: file for file in files}


def test_descriptor_set_matches_the_proto_files(tmp_path):
    protoc = pytest.importorskip("grpc_tools.protoc")
    folder, fresh = Path(_protos.__file__).parent, tmp_path / "descriptors.pb"
    sources = [str(path) for path in folder.glob("*.proto")]
    options = ["--include_imports", f"-I{Path(protoc.__file__).parent / '_proto'}"]
    assert protoc.main(["protoc", f"-I{folder}", f"-o{fresh}", *options, *sources]) == 0
    assert read_descriptors(folder / "descriptors.pb") == read_descriptors(fresh), "run make protos"


def test_config_serializes_as_in_tensorflow():
    config = _protos.ConfigProto(
        device_count={"CPU": 2}, allow_soft_placement=True, operation_timeout_in_ms=7
    )
    config.gpu_options.allow_growth = True
    config.graph_options.optimizer_options.opt_level = _protos.OptimizerOptions.L0
    assert config.SerializeToString() == CONFIG


def test_graph_from_tensorflow_parses_and_survives_text():
    graph = _protos.GraphDef.FromString(GRAPH)
    (node,) = graph.node
    assert (node.name, node.op, graph.versions.producer) == ("c", "Const", 134)
    assert _protos.DataType.Name(node.attr["dtype"].type) == "DT_FLOAT"
    assert node.attr["value"].tensor.tensor_shape.dim[0] == _protos.TensorShapeProto.Dim(size=2)
    assert text_format.Parse(str(graph), _protos.GraphDef()) == graph


def test_messages_pickle_and_copy():
    for message in _protos.ConfigProto.FromString(CONFIG), _protos.AttrValue.ListValue(i=[1, 2]):
        assert pickle.loads(pickle.dumps(message)) == message
        assert copy.deepcopy(message) == message


def test_default_pool_is_left_to_tensorflow():
    assert _protos.GraphDef.DESCRIPTOR.full_name == "tensorflow.GraphDef"
    with pytest.raises(KeyError):
        descriptor_pool.Default().FindMessageTypeByName("tensorflow.GraphDef")


def test_unknown_name_is_an_attribute_error():
    assert not hasattr(_protos, "NoSuchMessage")


@pytest.mark.parametrize("backend", ["upb", "python"])
def test_protobuf_loads_on_first_use(backend):
    program = """
import pickle, sys
from headrace import _protos
assert "google.protobuf" not in sys.modules
value = _protos.AttrValue(list=_protos.AttrValue.ListValue(i=[3]))
assert pickle.loads(pickle.dumps(value.list)).i == [3]
assert _protos.RunOptions.FULL_TRACE == _protos.RunOptions.TraceLevel.Value("FULL_TRACE") == 3
"""
    environment = {**os.environ, "PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION": backend}
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)
