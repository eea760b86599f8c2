"""A client of the MasterService that is nothing but grpcio, as one in another language would be."""

import grpc

import headrace as tf


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def encode(fields):
    """A message from its fields by number: integers, strings, messages and lists of those."""
    encoded = b""
    for number, values in fields.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, int):
                encoded += varint(number << 3) + varint(value)
                continue
            value = encode(value) if isinstance(value, dict) else value
            value = value.encode() if isinstance(value, str) else value
            encoded += varint(number << 3 | 2) + varint(len(value)) + value
    return encoded


def decode(encoded):
    """The last value of each field, of a message that has only varints and strings."""
    fields, at = {}, 0

    def number():
        nonlocal at
        byte, at = encoded[at], at + 1
        return byte if byte < 128 else byte - 128 + 128 * number()

    while at < len(encoded):
        key, value = number(), number()
        if key & 7 == 2:
            value, at = encoded[at : at + value], at + value
        fields[key >> 3] = value
    return fields


class PlainClient:
    def __init__(self, address):
        self.channel = grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)])
        self.handle = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.channel.close()

    def call(self, method, request):
        """Takes the request's bytes or its fields, and returns the response's fields."""
        stub = self.channel.unary_unary(f"/tensorflow.MasterService/{method}")
        try:
            return decode(stub(encode(request) if isinstance(request, dict) else request))
        except grpc.RpcError as failure:
            kind = tf.errors.exception_type_from_error_code(failure.code().value[0])
            raise kind(None, None, failure.details()) from None

    def create_session(self):
        """On the default graph as it is now."""
        graph_def = tf.get_default_graph().as_graph_def().SerializeToString()
        self.handle = self.call("CreateSession", {1: graph_def})[1]

    def run(self, target, request_id=0):
        return self.call("RunStep", {1: self.handle, 4: target.name, 8: request_id})
