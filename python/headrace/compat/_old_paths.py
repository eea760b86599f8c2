"""TensorFlow's inner modules, by where their names are in headrace.

An entry is a list of words. "tf.nn:" says where the words after it are to be found: `relu` is one
name, `old=new` is one that was called otherwise, and `*` is all that are there. Names are tried
first, and then stars in their order. A module without names is one that programs import far more
often than they use.
"""

_TOP = "tf: *"
_TOOLS = "tf.compat._internals.tools:"
_TRAIN = "tf.train: *"
_RAW_OPS = "tf.compat._internals.generated: *"
_NN = "tf.nn: * softmax_cross_entropy_with_logits_v2_helper=softmax_cross_entropy_with_logits_v2"
_LINEAR = "tf.contrib.rnn._projections: _Linear=Linear _linear=linear"


def _under(package: str, modules: dict[str, str]) -> dict[str, str]:
    """The entries of a package's modules. A key may name several that have the same entry."""
    return {f"{package}.{name}": entry for key, entry in modules.items() for name in key.split()}


_FRAMEWORK = {
    "constant_op importer load_library random_seed tensor_spec versions": _TOP,
    "device": "tf: DeviceSpec tf.test._assertions: canonical_name=canonical_device_name",
    "dtypes": "tf.dtypes: *",
    "errors errors_impl": "tf.errors: *",
    "function": "",
    "graph_io": "tf.train: write_graph",
    "graph_util graph_util_impl": "tf.graph_util: *",
    "meta_graph": """
        tf._graphs.files: read_meta_graph_file tf._graphs.meta_graph: copy_scoped_meta_graph
        create_meta_graph_def export_scoped_meta_graph import_scoped_meta_graph
        import_scoped_meta_graph_with_return_elements
    """,
    "ops": """
        tf.compat._internals.graphs: * tf: * _colocate_with=colocate_with name_scope_v1=name_scope
        internal_convert_to_tensor=convert_to_tensor
        internal_convert_to_tensor_or_indexed_slices=convert_to_tensor_or_indexed_slices
        executing_eagerly_outside_functions=executing_eagerly inside_function=executing_eagerly
        tf._graphs.collections: register_proto_function
        tf._framework: IndexedSlicesValue convert_n_to_tensor _TensorLike=Operand
        internal_convert_n_to_tensor=convert_n_to_tensor
        tf._framework.scoped_names: prepend_name_scope strip_name_scope
        tf._framework.defaults: _get_graph_from_inputs=graph_of
    """,
    "smart_cond": "tf._control_flow.smart: smart_cond smart_constant_value",
    "sparse_tensor": "tf: SparseTensor SparseTensorValue convert_to_tensor_or_sparse_tensor",
    "tensor_shape": """
        tf.compat._internals.shapes: * tf._framework: as_shape unknown_shape
        tf: Dimension TensorShape dimension_at_index dimension_value
    """,
    "tensor_util": """
        tf: is_tensor make_tensor_proto MakeNdarray=make_ndarray
        tf._framework: constant_value constant_value_as_shape
    """,
    "test_util": "tf.test: * TensorFlowTestCase=TestCase",
}

_OPS = {
    "array_grad control_flow_grad math_grad nn_grad": "",
    "array_ops": f"tf: * listdiff=setdiff1d {_RAW_OPS}",
    "candidate_sampling_ops ctc_ops embedding_ops nn_impl": "tf.nn: *",
    """check_ops clip_ops custom_gradient functional_ops gradients gradients_impl
    histogram_ops logging_ops map_fn numerics partitioned_variables script_ops sort_ops
    special_math_ops standard_ops template tensor_array_ops""": _TOP,
    "control_flow_ops": """
        tf: * tf._control_flow.ordering: with_dependencies tf.compat._internals.generated: merge
        tf.compat._internals.graphs: switch
    """,
    "data_flow_ops": f"tf: * tf.contrib.staging: StagingArea {_RAW_OPS}",
    """gen_array_ops gen_bitwise_ops gen_control_flow_ops gen_data_flow_ops gen_image_ops gen_io_ops
    gen_linalg_ops gen_logging_ops gen_math_ops gen_nn_ops gen_parsing_ops gen_random_ops
    gen_resource_variable_ops gen_sparse_ops gen_state_ops gen_string_ops""": _RAW_OPS,
    "bitwise_ops": "tf.bitwise: *",
    "gradient_checker": "tf.test: compute_gradient compute_gradient_error",
    "image_ops image_ops_impl": "tf.image: *",
    "init_ops": """
        tf: * identity_initializer=initializers.identity tf.initializers: *
        tf._variables.initializers: Constant GlorotNormal GlorotUniform Identity Initializer Ones
        Orthogonal RandomNormal RandomUniform TruncatedNormal UniformUnitScaling VarianceScaling
        Zeros
    """,
    "io_ops parsing_ops": "tf.io: * tf: *",
    "linalg_ops": "tf: * tf.linalg: *",
    "linalg.linalg": "tf.linalg: *",
    "lookup_ops": "tf.contrib.lookup: * tf.lookup: * tf: tables_initializer",
    "losses losses.losses losses.losses_impl losses.util": "tf.losses: *",
    "math_ops": f"tf.math: * tf: * {_RAW_OPS}",
    "metrics metrics_impl": "tf.metrics: *",
    "weights_broadcast_ops": "tf.losses._weights: assert_broadcastable broadcast_weights",
    "confusion_matrix": "tf: confusion_matrix tf.losses._weights: remove_squeezable_dimensions",
    "nn nn_ops": f"{_NN} {_RAW_OPS}",
    "random_ops": "tf: * tf.random: *",
    "resource_variable_ops": f"tf._variables: ResourceVariable {_RAW_OPS}",
    "resources": "tf.compat._internals.resources: *",
    "rnn": """
        tf.nn: * tf._rnn.batches: _best_effort_input_batch_size=best_effort_input_batch_size
        _transpose_batch_time=transpose_batch_time tf._rnn.cell: _infer_state_dtype=output_dtype
    """,
    "rnn_cell rnn_cell_impl": f"""
        tf.nn.rnn_cell: * tf._rnn.cell: LayerRNNCell assert_like_rnncell _RNNCell=RNNCell
        tf._rnn.batches: _zero_state_tensors=zero_batches {_LINEAR}
        tf.compat._internals.cells: _BIAS_VARIABLE_NAME=BIAS _WEIGHTS_VARIABLE_NAME=KERNEL
        _concat=concat_sizes
    """,
    "sets": "tf.sets: *",
    "sparse_ops": "tf: * tf.sparse: *",
    "state_ops": f"tf: * {_RAW_OPS}",
    "string_ops": "tf: * tf.strings: *",
    "variable_scope": "tf: * variable=Variable",
    "variables": """
        tf: * VariableV1=Variable tf._variables.ref: RefVariable
        tf._variables.partitioned: PartitionedVariable
    """,
    """distributions distributions.bernoulli distributions.beta distributions.categorical
    distributions.distribution distributions.gamma distributions.kullback_leibler
    distributions.normal distributions.uniform""": "tf.distributions: *",
}

_TRAINING = {
    """adadelta adagrad adam checkpoint_management checkpoint_utils
    coordinator device_setter ftrl gradient_descent input learning_rate_decay momentum
    monitored_session optimizer queue_runner queue_runner_impl rmsprop server_lib
    session_manager session_run_hook supervisor sync_replicas_optimizer tracking.util training
    warm_starting_util""": _TRAIN,
    "basic_session_run_hooks": """
        tf.train: * tf._monitoring.tensor_hooks: _as_graph_element=find_tensor
    """,
    "training_util": """
        tf.train: * tf._monitoring.steps: _get_or_create_global_step_read=global_step_read
    """,
    "checkpoint_state_pb2": "tf._protos: CheckpointState",
    "gen_training_ops training_ops": _RAW_OPS,
    "moving_averages": """
        tf.train._moving_averages: ExponentialMovingAverage assign_moving_average
        tf.compat._internals.averages: weighted_moving_average
    """,
    "saver": f"{_TRAIN} tf._checkpoints.saver_ops: BaseSaverBuilder BulkSaverBuilder",
    "slot_creator": "tf.compat._internals.slots: *",
    "summary_io": """
        tf.summary: SummaryWriter=FileWriter SummaryWriterCache=FileWriterCache
        tf.train: summary_iterator
    """,
}

_PYTHON = {
    "client.device_lib": "tf.test._devices: list_local_devices",
    "client.session": "tf: InteractiveSession Session",
    "client.timeline": "tf.compat._internals.timeline: Timeline",
    "data data.ops.dataset_ops data.ops.iterator_ops data.ops.readers": "tf.data: *",
    "debug": "",
    "eager.context": "tf: executing_eagerly in_eager_mode=executing_eagerly",
    """estimator estimator.estimator estimator.estimator_lib estimator.exporter
    estimator.model_fn estimator.run_config estimator.training""": "tf.estimator: *",
    """estimator.export.export estimator.export.export_lib
    estimator.export.export_output""": "tf.estimator.export: *",
    "estimator.inputs.numpy_io estimator.inputs.pandas_io": "tf.estimator.inputs: *",
    """layers.base layers.convolutional layers.core layers.layers layers.normalization
    layers.pooling""": "tf.layers: *",
    "layers.utils": """
        tf._control_flow.smart: smart_cond constant_value=smart_constant_value
        tf.layers._windows: conv_output_length deconv_output_length normalize_tuple
        convert_data_format normalize_data_format normalize_padding
    """,
    "lib.io.file_io": """
        tf.compat._internals.files: * tf.gfile: FileIO=GFile copy=Copy create_dir=MkDir
        delete_file=Remove delete_recursively=DeleteRecursively file_exists=Exists
        get_matching_files=Glob is_directory=IsDirectory list_directory=ListDirectory
        recursive_create_dir=MakeDirs rename=Rename stat=Stat walk=Walk
    """,
    "lib.io.python_io lib.io.tf_record": "tf.python_io: *",
    "platform.app": "tf.app: *",
    "platform.flags": "tf.flags: *",
    "platform.gfile": "tf.gfile: *",
    "platform.googletest platform.test": "tf.test: *",
    "platform.resource_loader": "tf.resource_loader: *",
    "platform.tf_logging": "tf.logging: *",
    "pywrap_tensorflow": """
        tf._checkpoints.reader: CheckpointReader NewCheckpointReader
        tf.summary._events: EventsWriter
    """,
    "saved_model saved_model.simple_save": "tf.saved_model: *",
    "saved_model.builder_impl": "tf.saved_model.builder: *",
    "saved_model.loader_impl": "tf.saved_model.loader: *",
    "saved_model.signature_def_utils_impl": "tf.saved_model.signature_def_utils: *",
    "saved_model.utils_impl": "tf.saved_model.utils: *",
    "summary.summary summary.writer.writer summary.writer.writer_cache": "tf.summary: *",
    "summary.summary_iterator": "tf.train: summary_iterator",
    "tools.freeze_graph": f"{_TOOLS} freeze_graph freeze_graph_with_def_protos",
    "tools.inspect_checkpoint": f"{_TOOLS} print_tensors_in_checkpoint_file",
    "tools.optimize_for_inference_lib": f"{_TOOLS} optimize_for_inference",
    "tools.saved_model_utils": f"""
        {_TOOLS} get_meta_graph_def get_saved_model_tag_sets
        tf.saved_model.loader: read_saved_model=parse_saved_model
    """,
    "tools.strip_unused_lib": f"{_TOOLS} strip_unused",
    "util.module_wrapper": "",
    "util.compat": "tf.compat: *",
    "util.deprecation util.tf_export": """
        tf.compat._internals.decorators: * tf._framework: deprecated_argument_lookup=renamed
    """,
    "util.nest": "tf.nest: *",
}

_MESSAGES = {
    "example.example_pb2": "Example SequenceExample",
    "example.feature_pb2": """
        BytesList Feature FeatureList FeatureLists Features FloatList Int64List
    """,
    "framework.attr_value_pb2": "AttrValue NameAttrList",
    "framework.device_attributes_pb2": "DeviceAttributes DeviceLocality",
    "framework.function_pb2": "FunctionDef FunctionDefLibrary GradientDef",
    "framework.graph_pb2": "GraphDef",
    "framework.node_def_pb2": "NodeDef",
    "framework.op_def_pb2": "OpDef OpList",
    "framework.step_stats_pb2": "DeviceStepStats NodeExecStats StepStats",
    "framework.summary_pb2": "HistogramProto Summary SummaryDescription SummaryMetadata",
    "framework.tensor_pb2": """
        TensorProto _TENSORPROTO=TensorProto.DESCRIPTOR DESCRIPTOR=TensorProto.DESCRIPTOR.file
    """,
    "framework.tensor_shape_pb2": "TensorShapeProto",
    "framework.types_pb2": "DataType tf._protos.DataType: *",
    "framework.variable_pb2": "SaveSliceInfoDef VariableDef",
    "framework.versions_pb2": "VersionDef",
    "protobuf.cluster_pb2": "ClusterDef JobDef",
    "protobuf.config_pb2": """
        ConfigProto GPUOptions GraphOptions OptimizerOptions RunMetadata RunOptions
    """,
    "protobuf.meta_graph_pb2": "AssetFileDef CollectionDef MetaGraphDef SignatureDef TensorInfo",
    "protobuf.queue_runner_pb2": "QueueRunnerDef",
    "protobuf.rewriter_config_pb2": "RewriterConfig",
    "protobuf.saved_model_pb2": "SavedModel",
    "protobuf.saver_pb2": "SaverDef",
    "protobuf.tensorflow_server_pb2": "ServerDef",
    "protobuf.trackable_object_graph_pb2": "TrackableObjectGraph",
    "util.event_pb2": "Event LogMessage SessionLog TaggedRunMetadata",
}

# What each part of contrib has is also under its `python`, in these modules.
_CONTRIB = {
    "crf": "ops.crf",
    "data": "ops.batching ops.grouping ops.interleave_ops ops.readers ops.shuffle_ops",
    "factorization": "ops.clustering_ops",
    "framework": "framework framework.checkpoint_utils framework.tensor_util ops ops.variables",
    "image": "ops.dense_image_warp ops.image_ops",
    "layers": """
        layers layers.embedding_ops layers.encoders layers.initializers layers.layers
        layers.normalization layers.optimizers layers.regularizers layers.summaries
    """,
    "legacy_seq2seq": "ops ops.seq2seq",
    "losses": "losses losses.loss_ops",
    "metrics": "ops.metric_ops",
    "opt": "training.external_optimizer training.weight_decay_optimizers",
    "rnn": "ops.core_rnn ops.gru_ops ops.lstm_ops ops.rnn",
    "seq2seq": """
        ops.basic_decoder ops.beam_search_decoder
        ops.loss
    """,
    "slim": "slim",
    "training": "training training.hparam training.training",
}

_SLIM_DATA = """
    data_decoder data_provider dataset dataset_data_provider parallel_reader prefetch_queue
    tfexample_decoder
"""

# Programs that define their own attention or decoder build on these.
_SEQ2SEQ = {
    "attention_wrapper": """
        tf.contrib.seq2seq: * tf.contrib.seq2seq._attention_wrapper:
        _compute_attention=compute_attention tf.contrib.seq2seq._mechanisms:
        _BaseAttentionMechanism=BaseAttentionMechanism _bahdanau_score=bahdanau_score
        _luong_score=luong_score _prepare_memory=prepare_memory
        tf._rnn.batches: _zero_state_tensors=zero_batches
    """,
    "decoder helper": """
        tf.contrib.seq2seq: * tf.contrib.seq2seq._helpers: _unstack_ta=unstacked
        tf._rnn.batches: _transpose_batch_time=transpose_batch_time
    """,
}

PATHS = {
    **_under("python.framework", _FRAMEWORK),
    **_under("python.ops", _OPS),
    **_under("python.training", _TRAINING),
    **_under("python", _PYTHON),
    **_under("core", {path: f"tf._protos: {names}" for path, names in _MESSAGES.items()}),
    **{
        f"contrib.{part}.python.{module}": f"tf.contrib.{part}: *"
        for part, modules in _CONTRIB.items()
        for module in modules.split()
    },
    **{
        f"contrib.slim.python.slim.data.{module}": f"tf.contrib.slim.{module}: *"
        for module in _SLIM_DATA.split()
    },
    "contrib.slim.python.slim.queues": "tf.contrib.slim.queues: *",
    "contrib.lookup.lookup_ops": "tf.contrib.lookup: *",
    "contrib.layers.python.layers.utils": "tf.contrib.layers.utils: *",
    **{
        f"contrib.slim.python.slim.{module}": f"tf.contrib.slim.{module}: *"
        for module in ("evaluation", "learning", "model_analyzer", "summaries")
    },
    **_under(
        "contrib.rnn.python.ops",
        {"core_rnn_cell core_rnn_cell_impl": f"tf.contrib.rnn: * {_LINEAR}"},
    ),
    "contrib.rnn.python.ops.rnn_cell": """
        tf.contrib.rnn: * tf.contrib.rnn._minimal: CFNCell MinimalRNNCell
        tf.contrib.rnn._normalized: LayerNormLSTMCell WeightNormLSTMCell
    """,
    **_under("contrib.seq2seq.python.ops", _SEQ2SEQ),
}
