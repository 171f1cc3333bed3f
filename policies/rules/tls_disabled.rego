# METADATA
# title: Certificate checks turned off
# description: >-
#   Without them, anyone on the way can read and change the traffic.
# custom:
#   level: warn
#   flags: --allow network
#   help: >-
#     Leave the checks on. For a private authority, pass its certificate, as in verify="ca.pem".
#   bad: |
#     import requests
#     requests.get("https://example.org", verify=False)
#   good: |
#     import requests
#     requests.get("https://example.org", verify="ca.pem")
package gate.rules["tls-disabled"]

import data.gate.lib

# These turn the checks off when false, whatever they are given to.
checks := {
	"check_hostname", "ssl_verify", "ssl_verify_cert", "tls_verify", "validate_cert", "validate_certs",
	"verify_certs", "verify_ssl",
}

# These do so when true.
waivers := {
	"accept_insecure_certs", "disable_ssl_certificate_validation", "ignore_https_errors", "tlsAllowInvalidCertificates",
	"tlsAllowInvalidHostnames", "tlsInsecure",
}

modes := {"cert_reqs", "ssl_cert_reqs", "verify_mode"}

# Many functions have a parameter named verify or ssl that means something else.
owners := {
	"verify": concat("|", [
		`^(boto3|botocore|curl_cffi|functools|httpx|hvac|niquests|requests)\.`,
		`(^|\.)(delete|get|head|options|patch|post|put|request|send|stream|\w*(Client|Session))$`,
	]),
	"ssl": `^aiohttp\.|(^|\.)(delete|get|head|patch|post|put|request|ws_connect)$`,
}

contexts := {"ssl._create_stdlib_context", "ssl._create_unverified_context"}

variables := {"CURL_CA_BUNDLE": "", "GIT_SSL_NO_VERIFY": "1", "PYTHONHTTPSVERIFY": "0"}

options := {"curl": ["k", "--insecure"], "wget": [" ", "--no-check-certificate"]}

message := "%s turns off certificate checks"

warn contains finding if {
	not lib.is_project_test
	some finding in findings
}

findings contains lib.finding(constant, message) if {
	some name in checks
	some constant in input.constants[name]
	lib.is_false(constant.value)
	is_setting(constant)
	not has_no_mode(name)
}

findings contains lib.finding(constant, message) if {
	some name in waivers
	some constant in input.constants[name]
	constant.value.number == 1
	is_setting(constant)
}

findings contains lib.finding(constant, message) if some constant in no_modes

findings contains lib.finding(constant, message) if {
	some name, owner in owners
	some constant in input.constants[name]
	lib.is_false(constant.value)
	regex.match(owner, constant.owner)
}

findings contains lib.finding(constant, message) if {
	some constant in input.constants.verify
	lib.is_false(constant.value)
	constant.form in {"attribute", "entry"}
	some module in ["httpx", "requests"]
	input.imports[module]
}

findings contains lib.finding(ref, message) if {
	some name in contexts
	some ref in input.references[name]
	not ref.use in {"import", "type"}
}

findings contains {"message": sprintf(message, [concat(" ", [program, option[1]])]), "at": command.at} if {
	some program, option in options
	some command in input.commands[program]
	lib.has_option(command, option[0], option[1])
}

findings contains lib.finding(constant, message) if {
	some name, setting in variables
	some constant in input.constants[name]
	constant.value.text == setting
}

is_setting(constant) if constant.form in {"attribute", "entry", "keyword"}

no_modes contains constant if {
	some name in modes
	some constant in input.constants[name]
	is_setting(constant)
	some mode in array.concat(constant.value.names, constant.value.texts)
	regex.match(`(?i)^(ssl\.(VerifyMode\.)?)?(cert_)?none$`, mode)
}

no_modes contains constant if {
	some constant in input.constants.ssl_cert_reqs
	constant.value.kind == "none"
	startswith(constant.owner, "redis.")
}

# A context needs check_hostname turned off before it takes CERT_NONE, and the two are one cause.
has_no_mode("check_hostname") if count(no_modes) > 0
