"""An exported ONNX policy at the table."""

from typing import Any, Self

import onnxruntime

from trash_agents.network.players import NetworkPolicy
from trash_agents.network.policy_file import MAX_POLICY_BYTES, PolicyInfo
from trash_env.core.observation import observation_size
from trash_env.errors import InputError
from trash_env.indexes import N_ACTIONS
from trash_env.support.arrays import Floats, Int8s
from trash_env.support.files import PathLike, read_bytes


class OnnxPolicy(NetworkPolicy):
    def __init__(self, model: bytes, source: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors have no base class of their own
            if not model or type(error).__name__ == "InvalidProtobuf":
                raise InputError(
                    f"{source}: not an ONNX model, or cut short or damaged. Export it again."
                ) from None
            raise InputError(f"{source}: onnxruntime cannot run it: {' '.join(str(error).split())}") from None
        self._model, self._source = model, source
        self.info = PolicyInfo.from_metadata(self._session.get_modelmeta().custom_metadata_map, source)
        super().__init__(self.info.rules)
        inputs = {each.name: each.shape[1:] for each in self._session.get_inputs()}
        expected = {"observation": [observation_size(self.rules.players)], "action_mask": [N_ACTIONS]}
        if inputs != expected or "logits" not in [each.name for each in self._session.get_outputs()]:
            raise InputError(f"{source}: its inputs and outputs are not those of a trash-env policy.")

    def __reduce__(self) -> tuple[Any, ...]:
        """A session can be neither copied nor pickled, and an environment that holds this policy must be."""
        return type(self), (self._model, self._source)

    @classmethod
    def read(cls, path: PathLike) -> Self:
        return cls(read_bytes(path, MAX_POLICY_BYTES), str(path))

    def output(self, name: str, observations: Int8s, masks: Int8s) -> Any:
        return self._session.run([name], {"observation": observations, "action_mask": masks})[0]

    def logits(self, observations: Int8s, masks: Int8s) -> Floats:
        logits: Floats = self.output("logits", observations, masks)
        return logits
