"""Calls each function of the public headers with NULL for each pointer in turn, through ctypes.

It runs in a process of its own, and prints what is wrong. See test_c_library.py.
"""

import ctypes as c
import faulthandler
import re
import sys
from pathlib import Path
from types import SimpleNamespace

PREFIX, SAVED_MODEL = Path(sys.argv[1]), sys.argv[2].encode()
LIBRARY = c.CDLL(str(PREFIX / "lib/libheadrace.so"))
INVALID_ARGUMENT, UNIMPLEMENTED = 3, 12
# The parameters for which the header allows NULL, in functions that have a status.
OPTIONAL = {
    *("run_options", "run_metadata", "meta_graph_def", "control", "dx", "prefix", "arg", "release"),
    *("output_names", "description", "gradient", "TF_GraphToFunction.options"),
    "TF_DeleteSession.session",
}


def struct(*fields):
    return type(
        "Struct", (c.Structure,), {"_fields_": [(f"f{i}", t) for i, t in enumerate(fields)]}
    )


Edge = struct(c.c_void_p, c.c_int)
View = struct(c.c_int, c.c_int, c.c_void_p, c.c_void_p)
BY_VALUE = {
    **dict.fromkeys(["TF_Output", "TF_Input"], Edge),
    **dict.fromkeys(["size_t", "int64_t", "uint64_t"], c.c_int64),
    "float": c.c_float,
    "TF_Buffer": struct(*[c.c_size_t] * 3),
    "TF_AttrMetadata": struct(*[c.c_size_t] * 4),
    "TF_WhileParams": struct(c.c_int, *[c.c_void_p] * 8),
    "HR_HostFunction": c.c_void_p,
}


def ctype(kind):
    return c.c_void_p if "*" in kind else BY_VALUE.get(kind, c.c_int)


def declarations(header):
    """{function: [(type, name) of each parameter]}, each of which ctypes is told of."""
    text = re.sub(r"/\*.*?\*/", "", (PREFIX / "include/headrace" / header).read_text(), flags=re.S)
    text = re.sub(r"void \(\*(\w+)\)\(.*?\)", r"callback* \1", text).replace("const", "")
    found = {}
    for result, name, listed in re.findall(
        r"^ ?(\w[\w *]*) ((?:TFE?|HR)_\w+)\((.*?)\);", text, re.M | re.S
    ):
        words = [each.split() for each in listed.split(",") if each != "void"]
        found[name] = [("".join(each[:-1]), each[-1]) for each in words]
        getattr(LIBRARY, name).restype = ctype(result)
        getattr(LIBRARY, name).argtypes = [ctype(kind) for kind, _ in found[name]]
    return found


FUNCTIONS, STUBS = declarations("c_api.h"), declarations("unimplemented.h")
ATTR_KINDS = [m[1] for name in FUNCTIONS if (m := re.fullmatch(r"TF_SetAttr(\w+)", name))]
STATUS = LIBRARY.TF_NewStatus()


def array(*items):
    return (type(items[0]) * len(items))(*items)


def pointers(*items):
    return array(*(c.cast(item, c.c_void_p) for item in items))


def new_world():
    """Objects for one call: y = -x, where x is a constant with an attribute of every kind."""
    w = SimpleNamespace(graph=LIBRARY.TF_NewGraph(), ones=array(*[c.c_int64(1)] * 8))
    w.tensor = LIBRARY.TF_AllocateTensor(1, w.ones, 1, 4)
    w.desc = LIBRARY.TF_NewOperation(w.graph, b"Const", b"x")
    LIBRARY.TF_SetAttrType(w.desc, b"dtype", 1)
    LIBRARY.TF_SetAttrTensor(w.desc, b"value", w.tensor, STATUS)
    for name in (f"TF_SetAttr{kind}" for kind in ATTR_KINDS):
        getattr(LIBRARY, name)(*[argument(w, name, *each) for each in FUNCTIONS[name]])
    w.x = Edge(LIBRARY.TF_FinishOperation(w.desc, STATUS), 0)
    w.desc = LIBRARY.TF_NewOperation(w.graph, b"Neg", b"y")
    LIBRARY.TF_AddInput(w.desc, w.x)
    w.y = Edge(LIBRARY.TF_FinishOperation(w.desc, STATUS), 0)
    w.desc = LIBRARY.TF_NewOperation(w.graph, b"NoOp", b"z")
    w.session = LIBRARY.TF_NewSession(w.graph, LIBRARY.TF_NewSessionOptions(), STATUS)
    w.run = w.session, array(w.x), 1, array(w.y), 1, pointers(w.y.f0), 1
    assert w.y.f0
    return w


def argument(w, function, kind, name):
    """A value that is right for the parameter."""
    if (kind, name) == ("char*", "name") and "Attr" in function and "AttrName" not in function:
        wanted = function.partition("Attr")[2]
        return b"_" + (wanted if wanted in ATTR_KINDS else "Int").encode()
    if name == "handle" and kind == "char*":
        LIBRARY.TF_SessionPRunSetup(*w.run, handle := pointers(None), STATUS)
        return handle[0]
    # Valid both as an AttrValue, of 1, and as a TensorShapeProto, of unknown rank.
    w.message = b"\x18\x01"
    by_name = {
        "proto": w.message if "Attr" in function else b"\x38\x01",
        "protos": pointers(w.message),
        "lengths": array(c.c_size_t(2)),
        "length": 4 if "Tensor" in function and "Attr" not in function else 2,
        "storage_size": 8,
        "index": 0,
        "directory": SAVED_MODEL,
        "tags": pointers(b"serve"),
        "op_type": b"Neg",
        "arg_name": b"y" if "Output" in function else b"x",
        "token": function.encode() + str(w.graph).encode(),
        "status": STATUS,
    }
    if name in by_name:
        return by_name[name]
    makers = {
        "TF_Graph*": lambda: LIBRARY.TF_NewGraph() if "SavedModel" in function else w.graph,
        "TF_Operation*": lambda: w.x.f0 if "Attr" in function else w.y.f0,
        "TF_Operation**": lambda: pointers(w.y.f0),
        "TF_Output": lambda: w.x,
        "TF_Input": lambda: w.y,
        "TF_Output*": lambda: array(w.x if name in ("inputs", "x") else w.y),
        "TF_OperationDescription*": lambda: w.desc,
        "TF_Tensor*": lambda: w.tensor,
        "TF_Tensor**": lambda: pointers(w.tensor),
        "HR_TensorView*": lambda: array(View(1, 1, *[c.addressof(w.ones)] * 2)),
        "TF_Session*": lambda: w.session,
        "TF_SessionOptions*": LIBRARY.TF_NewSessionOptions,
        "TF_DeviceList*": lambda: LIBRARY.TF_SessionListDevices(w.session, STATUS),
        "HR_PreparedRun*": lambda: LIBRARY.HR_SessionPrepare(*w.run, STATUS),
        "HR_Cancellation*": LIBRARY.HR_NewCancellation,
        "TF_Buffer*": LIBRARY.TF_NewBuffer,
        "TF_ImportGraphDefOptions*": LIBRARY.TF_NewImportGraphDefOptions,
        "TF_ImportGraphDefResults*": lambda: LIBRARY.TF_GraphImportGraphDefWithResults(
            w.graph, LIBRARY.TF_NewBuffer(), LIBRARY.TF_NewImportGraphDefOptions(), STATUS
        ),
        "TF_Function*": lambda: None if name == "gradient" else new_function(w),
        "TF_WhileParams*": lambda: array(LIBRARY.TF_NewWhile(w.graph, array(w.x), 1, STATUS)),
        "HR_HostFunction": lambda: c.addressof(w.ones),  # which nothing calls
        "callback*": lambda: None,
        "char*": lambda: c.create_string_buffer(b"text", 64),
        "char**": lambda: pointers(b"text"),
        "int64_t*": lambda: w.ones,
        **dict.fromkeys(["void**", "int64_t**"], lambda: pointers(w.ones)),
        **dict.fromkeys(["int*", "TF_DataType*"], lambda: array(c.c_int(1))),
    }
    if kind in makers:
        return makers[kind]()
    return c.create_string_buffer(256) if "*" in kind else 1


def new_function(w):
    x, y, body = array(w.x), array(w.y), pointers(w.y.f0)
    made = LIBRARY.TF_GraphToFunction(w.graph, b"f", 0, 1, body, 1, x, 1, y, *[None] * 3, STATUS)
    LIBRARY.TF_FunctionSetAttrValueProto(made, b"_ValueProto", w.message, 2, STATUS)
    return made


def outcome(function, null=None):
    """The status of a call whose parameter `null` is NULL."""
    w = new_world()
    values = {name: argument(w, function, kind, name) for kind, name in FUNCTIONS[function]}
    if function == "TF_DeleteStatus":
        values["status"] = LIBRARY.TF_NewStatus()
    if null is not None:
        values[null] = Edge() if isinstance(values[null], Edge) else None
    getattr(LIBRARY, function)(*values.values())
    return LIBRARY.TF_GetCode(STATUS), c.string_at(LIBRARY.TF_Message(STATUS)).decode()


def main():
    faulthandler.enable()
    assert len(FUNCTIONS) > 150
    # With these values they fail anyway, so only their survival is checked.
    failing = {"TF_SetStatus", "TF_FinishWhile", "TF_GraphImportGraphDefWithReturnOutputs"}
    for function, parameters in FUNCTIONS.items():
        reports = ("TF_Status*", "status") in parameters and function not in failing
        if reports and (got := outcome(function))[0]:
            print(function, "fails with no NULL:", got)
        for kind, name in parameters:
            if ctype(kind) not in (c.c_void_p, Edge):
                continue
            print(function, name, file=sys.stderr, flush=True)  # the last one tells of a crash
            code, message = outcome(function, name)
            if not reports or name == "status":
                continue
            if OPTIONAL & {name, f"{function}.{name}"}:
                if code:
                    print(function, "refuses NULL for", name, message)
            elif code != INVALID_ARGUMENT or "NULL" not in message:
                print(function, "gives", code, repr(message), "for NULL as", name)
    for function, parameters in STUBS.items():
        LIBRARY.TF_SetStatus(STATUS, 0, b"")
        zeros = [STATUS if name == "status" else ctype(kind)() for kind, name in parameters]
        getattr(LIBRARY, function)(*zeros)
        if ("TF_Status*", "status") in parameters and LIBRARY.TF_GetCode(STATUS) != UNIMPLEMENTED:
            print(function, "does not report UNIMPLEMENTED")


if __name__ == "__main__":
    main()
