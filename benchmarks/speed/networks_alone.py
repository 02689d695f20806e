"""One photo through each network, on one thread, in leafsight's own ONNX Runtime session."""

import time
from functools import partial

import numpy as np
import torch
from rounds import compare

from leafsight.diagnosis.loading import model_bytes
from leafsight.diagnosis.session import start_session
from leafsight.export.onnx_file import quietly
from leafsight.networks.catalogue import build_network
from leafsight.networks.published.lite_inference import inference_form

ROUNDS, CALLS = 101, 10


def exported(network):
    with quietly():
        sample = (torch.zeros(1, 224, 224, 3, dtype=torch.uint8),)
        program = torch.onnx.export(network.eval(), sample, input_names=["pixels"], verbose=False)
    return program.model_proto.SerializeToString()


def time_networks():
    lite = build_network("model-lite", 20)
    files = {
        "Model_Lite as written": exported(lite),
        "Model_Lite as exported": exported(inference_form(lite)),
        "ShuffleNetV2 ×0.5": exported(build_network("shufflenet-v2-0.5", 20)),
        "MobileNetV3-Small": exported(build_network("mobilenet-v3-small", 20)),
        **{
            f"{name}, all outputs": model_bytes(name) for name in ("lite20", "crops-small", "crops")
        },
    }
    sessions = {name: start_session(file).result() for name, file in files.items()}
    measures = {name: partial(_milliseconds, session) for name, session in sessions.items()}
    compare("The network alone, ms", measures, ROUNDS, ["ShuffleNetV2 ×0.5"])


def _milliseconds(session):
    shape = session.get_inputs()[0].shape
    given = {"pixels": np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)}
    session.run(None, given)
    started = time.perf_counter()
    for _ in range(CALLS):
        session.run(None, given)
    return 1000 * (time.perf_counter() - started) / CALLS
