# METADATA
# title: Tar archive extracted without a filter
# description: >-
#   Before Python 3.14, an archive can write anywhere through absolute names, .. and links.
# custom:
#   level: warn
#   help: >-
#     Pass filter="data".
#   bad: |
#     import tarfile
#     tarfile.open("data.tar.gz").extractall("data")
#   good: |
#     import tarfile
#     tarfile.open("data.tar.gz").extractall("data", filter="data")
package gate.rules["unsafe-extraction"]

import data.gate.lib

makers := {"tarfile.TarFile", "tarfile.open"}

message := "%s lets the archive write outside its folder"

warn contains lib.finding(call, message) if {
	some name in ["extract", "extractall"]
	some call in input.methods[name]
	is_tar(call)
	not has_filter(call)
}

warn contains lib.finding(call, message) if {
	some call in input.calls["shutil.unpack_archive"]
	not is_zip(call)
	not has_filter(call)
}

is_tar(call) if {
	some maker in call.receiver.makers
	maker in makers
}

# An archive that was opened elsewhere.
is_tar(call) if {
	call.name == "extractall"
	call.receiver.makers == []
	not endswith(object.get(call.receiver, "variable", ".str"), ".str")
	input.imports.tarfile
	not input.imports.zipfile
}

is_zip(call) if lib.argument(call, 2, "format").text == "zip"

is_zip(call) if contains(lower(lib.argument(call, 0, "filename").variable), "zip")

is_zip(call) if {
	every text in lib.argument(call, 0, "filename").texts {
		endswith(text, ".zip")
	}
}

has_filter(call) if is_filter(call.keywords.filter)

has_filter(call) if call.spread

has_filter(_) if {
	some constant in input.constants.extraction_filter
	is_filter(constant.value)
}

is_filter(value) if {
	value.kind != "none"
	not "fully_trusted" in value.texts
	not "tarfile.fully_trusted_filter" in value.names
}
