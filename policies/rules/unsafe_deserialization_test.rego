package gate.rules["unsafe-deserialization_test"]

import data.gate.mock

id := "unsafe-deserialization"

yaml_with(loaders) := mock.call("yaml.load", [mock.unknown], {"Loader": mock.one_of(loaders)})

test_unpickling if mock.warns(id, mock.reference("pickle.loads", "call"), "pickle.loads")

test_pickling if mock.allows(id, mock.reference("pickle.dumps", "call"))

test_an_import if mock.allows(id, mock.reference("pickle.loads", "import"))

test_yaml_with_no_loader if mock.warns(id, mock.call("yaml.load", [mock.unknown], {}), "yaml.load")

test_yaml_with_an_unknown_loader if mock.warns(id, yaml_with([]), "yaml.load")

test_yaml_with_a_loader_that_may_be_unsafe if mock.warns(id, yaml_with(["yaml.Loader", "yaml.SafeLoader"]), "yaml.load")

test_yaml_with_safe_loaders if mock.allows(id, yaml_with(["yaml.CSafeLoader", "yaml.SafeLoader"]))

test_yaml_handed_on if mock.warns(id, mock.named("escapes", "yaml.load"), "yaml.load")

test_torch if mock.warns(id, mock.call("torch.load", [mock.unknown], {"weights_only": mock.no}), "torch.load")

test_torch_with_weights_only if mock.allows(id, mock.call("torch.load", [mock.unknown], {"weights_only": mock.yes}))

test_numpy_with_pickle if {
	mock.warns(id, mock.call("numpy.load", [mock.unknown], {"allow_pickle": mock.yes}), "numpy.load")
}

test_numpy if mock.allows(id, mock.call("numpy.load", [mock.unknown], {}))
