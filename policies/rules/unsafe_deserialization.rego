# METADATA
# title: Loading data that can run code
# description: >-
#   Pickles and unsafe YAML name functions to call, so loading one runs whatever its author chose. Under
#   project, a module may read back a pickle file if it writes one too, unless its user names the file.
# custom:
#   level: warn
#   help: >-
#     Use json, yaml.safe_load, numpy.load without allow_pickle, or torch.load with weights_only=True.
#   bad: |
#     import pickle
#     pickle.load(open("model.pkl", "rb"))
#   good: |
#     import json
#     json.load(open("model.json"))
package gate.rules["unsafe-deserialization"]

import data.gate.lib

names := {
	"pickle.Unpickler", "pickle._Unpickler", "pickle._load", "pickle._loads", "pickle.load", "pickle.loads",
	"marshal.load", "marshal.loads", "shelve.DbfilenameShelf", "shelve.Shelf", "shelve.open", "dill.Unpickler",
	"dill.load", "dill.load_session", "dill.loads", "cloudpickle.load", "cloudpickle.loads", "joblib.load",
	"jsonpickle.decode", "jsonpickle.loads", "pandas.read_pickle", "yaml.full_load", "yaml.full_load_all",
	"yaml.unsafe_load", "yaml.unsafe_load_all",
}

yaml_loaders := {"yaml.load", "yaml.load_all"}

# A subclass in another module is known only by its name.
safe_loader := `^yaml\.C?BaseLoader$|SafeLoader$`

message := "%s can run code that is hidden in the data"

warn contains lib.finding(ref, message) if {
	not lib.is_project_test
	some name in names
	some ref in input.references[name]
	not ref.use in {"import", "inspection", "type"}
	not ref.at in cache_readers
}

warn contains lib.finding(call, message) if {
	some name in yaml_loaders
	some call in input.calls[name]
	not has_safe_loader(call)
}

warn contains lib.finding(escape, message) if {
	some name in yaml_loaders
	some escape in input.escapes[name]
}

warn contains lib.finding(call, message) if {
	some call in input.calls["torch.load"]
	not call.keywords.weights_only.number == 1
}

warn contains lib.finding(call, message) if {
	some call in input.calls["numpy.load"]
	lib.argument(call, 2, "allow_pickle").number == 1
}

cache_readers contains call.at if {
	lib.is_project
	input.calls["pickle.dump"]
	some call in input.calls["pickle.load"]
	call.args[0].sources == ["file"]
}

has_safe_loader(call) if {
	loaders := lib.argument(call, 1, "Loader").names
	loaders != []
	every loader in loaders {
		regex.match(safe_loader, loader)
	}
}
