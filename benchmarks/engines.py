"""Each engine turns a workload into `step()`, written the way its users get their speed."""

import functools
import importlib
import io
import os
from types import SimpleNamespace

import numpy as np

RATE = {"sgd": 1e-2, "adam": 1e-4}


def session_engine(module, work, xla=False):
    if xla:
        os.environ["TF_XLA_FLAGS"] = "--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit"
    tf = importlib.import_module(module)
    if module.endswith("compat.v1"):
        tf.disable_v2_behavior()

    def conv(x, w, b, stride):
        pad = int(w.shape[0]) // 2
        padding = "SAME" if stride == 1 else [[0, 0], [pad, pad], [pad, pad], [0, 0]]
        return tf.nn.bias_add(tf.nn.conv2d(x, w, [1, stride, stride, 1], padding), b)

    def fold(cell, state, xs):
        steps = int(xs.shape[0])
        rows = tf.TensorArray(xs.dtype, steps).unstack(xs)

        def body(i, *state):
            return (i + 1, *tuple(cell(state, rows.read(i))))

        return tf.while_loop(lambda i, *_: i < steps, body, (0, *state), maximum_iterations=steps)[
            1:
        ]

    built = {}

    def derivatives(f, *xs):
        if f not in built:
            value = f(*xs)
            built[f] = [value, *tf.gradients(value, list(xs))]
        return built[f]

    def cross_entropy(logits, labels):
        return tf.reduce_mean(
            tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits)
        )

    o = SimpleNamespace(
        tanh=tf.tanh, sigmoid=tf.sigmoid, relu=tf.nn.relu, softplus=tf.nn.softplus, rsqrt=tf.rsqrt,
        softmax=tf.nn.softmax, mean=tf.reduce_mean, reshape=tf.reshape, transpose=tf.transpose,
        gather=tf.gather, conv=conv, fold=fold, derivatives=derivatives,
        cross_entropy=cross_entropy,
        sum=lambda x: tf.reduce_sum(x, -1, keepdims=True),
        concat=lambda xs: tf.concat(xs, 1),
        split=lambda x, parts: tf.split(x, parts, 1),
        max_pool=lambda x: tf.nn.max_pool(x, [1, 2, 2, 1], [1, 2, 2, 1], "VALID"),
    )  # fmt: skip
    weights = [(tf.constant if work.frozen else tf.Variable)(w) for w in work.weights]
    holes = [tf.placeholder(tf.as_dtype(x.dtype), x.shape) for x in work.inputs]
    result = work.model(o, weights, *holes)
    feed = dict(zip(holes, work.inputs))
    session = tf.Session()
    if work.optimizer:
        kind = (
            tf.train.AdamOptimizer
            if work.optimizer == "adam"
            else tf.train.GradientDescentOptimizer
        )
        fetches = [result, kind(RATE[work.optimizer]).minimize(result)]
    else:
        fetches = [result]
    session.run(tf.global_variables_initializer())
    return lambda: session.run(fetches, feed)[0]


def jax_engine(work):
    import jax
    import jax.numpy as jnp
    from jax import lax

    jax.config.update("jax_cpu_enable_async_dispatch", False)

    def conv(x, w, b, stride):
        pad = [(w.shape[0] // 2,) * 2] * 2
        layout = ("NHWC", "HWIO", "NHWC")
        return lax.conv_general_dilated(x, w, (stride, stride), pad, dimension_numbers=layout) + b

    def derivatives(f, *xs):
        value, pull = jax.vjp(f, *xs)
        return (value, *pull(jnp.ones_like(value)))

    def cross_entropy(logits, labels):
        return -jnp.take_along_axis(jax.nn.log_softmax(logits), labels[:, None], 1).mean()

    window = (1, 2, 2, 1)
    o = SimpleNamespace(
        tanh=jnp.tanh, sigmoid=jax.nn.sigmoid, relu=jax.nn.relu, softplus=jax.nn.softplus,
        rsqrt=lax.rsqrt, softmax=jax.nn.softmax, mean=jnp.mean, reshape=jnp.reshape,
        transpose=jnp.transpose, conv=conv, derivatives=derivatives, cross_entropy=cross_entropy,
        gather=lambda table, rows: table[rows],
        fold=lambda cell, state, xs: lax.scan(lambda s, x: (cell(s, x), None), state, xs)[0],
        sum=lambda x: x.sum(-1, keepdims=True),
        concat=lambda xs: jnp.concatenate(xs, 1),
        split=lambda x, parts: jnp.split(x, parts, 1),
        max_pool=lambda x: lax.reduce_window(x, -np.inf, lax.max, window, window, "VALID"),
    )  # fmt: skip
    model = functools.partial(work.model, o)
    weights = [jnp.array(w) for w in work.weights]
    if not work.optimizer:
        compiled = jax.jit(model)
        return lambda: np.asarray(compiled(weights, *work.inputs))
    rate = RATE[work.optimizer]

    @functools.partial(jax.jit, donate_argnums=0)
    def train(state, *inputs):
        p, m, v, t = state
        if work.name == "embedding_train":  # JAX has no sparse gradients: update the rows by hand
            o.gather = lambda rows, _: rows
            loss, grads = jax.value_and_grad(model)([w[i] for w, i in zip(p, inputs)], *inputs)
            return loss, ([w.at[i].add(-rate * g) for w, i, g in zip(p, inputs, grads)], m, v, t)
        loss, grads = jax.value_and_grad(model)(p, *inputs)
        if work.optimizer == "sgd":
            return loss, ([w - rate * g for w, g in zip(p, grads)], m, v, t)
        m = [0.9 * a + 0.1 * g for a, g in zip(m, grads)]
        v = [0.999 * a + 0.001 * g * g for a, g in zip(v, grads)]
        size = rate * jnp.sqrt(1 - 0.999**t) / (1 - 0.9**t)
        return loss, (
            [w - size * a / (jnp.sqrt(b) + 1e-8) for w, a, b in zip(p, m, v)],
            m,
            v,
            t + 1,
        )

    adam = work.optimizer == "adam"
    moments = [[jnp.zeros_like(w) for w in weights if adam] for _ in range(2)]
    state = (weights, *moments, jnp.float32(1) if adam else None)

    def step():
        nonlocal state
        loss, state = train(state, *work.inputs)
        return np.asarray(loss)

    return step


def _torch_model(work, device="cpu"):
    import torch
    import torch.nn.functional as F

    def fold(cell, state, xs):
        for x in xs:
            state = cell(state, x)
        return state

    built = {}

    def derivatives(f, *xs):
        if f not in built:
            value = f(*[x.requires_grad_() for x in xs])
            built[f] = (value, *torch.autograd.grad(value.sum(), xs, create_graph=True))
        return built[f]

    def channels_last(function):
        return lambda x, *rest: function(x.permute(0, 3, 1, 2), *rest).permute(0, 2, 3, 1)

    o = SimpleNamespace(
        tanh=torch.tanh, sigmoid=torch.sigmoid, relu=torch.relu, softplus=F.softplus,
        rsqrt=torch.rsqrt, mean=torch.mean, reshape=torch.reshape, transpose=torch.permute,
        fold=fold, derivatives=derivatives,
        softmax=lambda x: x.softmax(-1),
        gather=lambda table, rows: F.embedding(rows, table, sparse=True),
        cross_entropy=lambda logits, labels: F.cross_entropy(logits, labels.long()),
        conv=channels_last(lambda x, w, b, stride: F.conv2d(x, w, b, stride, int(w.shape[2]) // 2)),
        max_pool=channels_last(lambda x: F.max_pool2d(x, 2)),
        sum=lambda x: x.sum(-1, keepdim=True),
        concat=lambda xs: torch.cat(xs, 1),
        split=lambda x, parts: x.chunk(parts, 1),
    )  # fmt: skip

    def parameter(array):
        w = torch.tensor(array, device=device)
        if w.ndim == 4:
            w = w.permute(3, 2, 0, 1).contiguous(memory_format=torch.channels_last)
        return torch.nn.Parameter(w, requires_grad=bool(work.optimizer))

    class Model(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.weights = [parameter(w) for w in work.weights]
            self.registered = torch.nn.ParameterList(self.weights)

        def forward(self, *inputs):
            built.clear()
            return work.model(o, self.weights, *inputs)

    return torch, Model()


def torch_engine(work, compiled=False, device="cpu"):
    if compiled and work.name in ("op_chain", "scalar_loop", "pinn_train", "embedding_train"):
        return None  # it would unroll long loops, and lacks second derivatives and sparse gradients
    torch, model = _torch_model(work, device)
    forward = torch.compile(model.forward) if compiled else model.forward
    # Even a move to where a tensor is already would show in the smallest workloads.
    take, give = torch.from_numpy, torch.Tensor.numpy
    if device != "cpu":
        take, give = lambda x: torch.from_numpy(x).to(device), lambda x: x.cpu().numpy()
    if not work.optimizer:
        return lambda: give(forward(*map(take, work.inputs)))
    rate = RATE[work.optimizer]
    if work.optimizer == "adam":
        optimizer = torch.optim.Adam(model.weights, rate, fused=True)
    else:
        optimizer = torch.optim.SGD(model.weights, rate)

    def step():
        optimizer.zero_grad()
        loss = forward(*map(take, work.inputs))
        loss.backward()
        optimizer.step()
        return give(loss.detach())

    return step


def onnxruntime_engine(work):
    if work.optimizer or work.name == "scalar_loop":
        return None  # it does not train, and the export would unroll the scalar loop
    import onnxruntime

    torch, model = _torch_model(work)
    file = io.BytesIO()
    torch.onnx.export(model, tuple(map(torch.from_numpy, work.inputs)), file, dynamo=False)
    session = onnxruntime.InferenceSession(file.getvalue())
    feed = {hole.name: x for hole, x in zip(session.get_inputs(), work.inputs)}
    return lambda: session.run(None, feed)[0]


ENGINES = {
    "headrace": functools.partial(session_engine, "headrace"),
    "tf1.15": functools.partial(session_engine, "tensorflow"),
    "tf2": functools.partial(session_engine, "tensorflow.compat.v1"),
    "tf2-xla": functools.partial(session_engine, "tensorflow.compat.v1", xla=True),
    "jax": jax_engine,
    "torch": torch_engine,
    "inductor": functools.partial(torch_engine, compiled=True),
    "onnxruntime": onnxruntime_engine,
}
